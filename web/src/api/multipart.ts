import { errorFrom, Unreachable } from "./errors";
import { noteStatus } from "./queryClient";

export interface Progress {
  signal: AbortSignal;
  onProgress: (fraction: number) => void;
}

/** Uses XMLHttpRequest, because fetch does not report how much has been sent. */
export function postForm<Data>(url: string, form: FormData, progress?: Progress): Promise<Data> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open("POST", url);
    request.responseType = "json";
    request.upload.onprogress = (event) => progress?.onProgress(event.loaded / event.total);
    request.onloadend = () => {
      progress?.signal.removeEventListener("abort", abort);
      noteStatus(request.status);
      if (request.status >= 300) reject(errorFrom(request.status, request.response));
      else if (request.response === null) reject(new Unreachable());
      else resolve(request.response as Data);
    };
    progress?.signal.addEventListener("abort", abort);
    request.send(form);
  });
}
