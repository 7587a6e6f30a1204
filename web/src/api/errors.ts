/** The server answered with a problem document. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/** Nothing answered, or something other than fewlabels did, such as a proxy in front of a stopped server. */
export class Unreachable extends Error {
  constructor(status?: number) {
    super(`The server cannot be reached${status ? ` (HTTP ${status})` : ""}.`);
  }
}

export function errorFrom(status: number, body: unknown): Error {
  if (typeof body === "object" && body !== null && "detail" in body && typeof body.detail === "string") {
    return new ApiError(status, body.detail);
  }
  return new Unreachable(status);
}

/** Whether the server has judged the request itself, so that sending it again would change nothing. */
export function isRefusal(error: unknown): error is ApiError {
  return error instanceof ApiError && error.status < 500 && ![401, 408, 429].includes(error.status);
}
