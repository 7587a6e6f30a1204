FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
# The build fetches Node by itself for the web app.
RUN python -m venv /opt/fewlabels && /opt/fewlabels/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home fewlabels && install -d -o fewlabels /data /cache
COPY --from=build /opt/fewlabels /opt/fewlabels
ENV PATH=/opt/fewlabels/bin:$PATH FEWLABELS_DATA_DIR=/data FEWLABELS_CACHE_DIR=/cache
USER 10001
WORKDIR /home/fewlabels
EXPOSE 8000
CMD ["fewlabels", "server", "--host", "0.0.0.0"]
