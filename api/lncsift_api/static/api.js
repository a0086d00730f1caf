// Calls to the service. Addresses are relative, so the page also works under a proxy's path prefix.

const KEY = "lncsift-key";
const ATTEMPTS = 4;
const AWAY = [0, 502, 503, 504];

export class Refused extends Error {
  constructor(status, body) {
    super(body?.detail ?? (AWAY.includes(status) ? "The service cannot be reached." : `The service answered with status ${status}.`));
    this.status = status;
    this.outage = AWAY.includes(status);
  }
}

// The key lasts as long as the tab, so a shared computer keeps none.
export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

// XMLHttpRequest, because fetch does not report an upload's progress.
export function send(method, path, body, { headers, signal, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    request.open(method, `.${path}`);
    request.responseType = "json";
    request.setRequestHeader("Authorization", `Bearer ${encodeURIComponent(key.get())}`);
    for (const header of Object.entries(headers ?? {})) request.setRequestHeader(...header);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded);
    signal?.addEventListener("abort", abort);
    request.onloadend = () => {
      const { status, response } = request;
      signal?.removeEventListener("abort", abort);
      if (signal?.aborted) reject(signal.reason);
      else if (status >= 200 && status < 300) resolve(response);
      else reject(new Refused(status, response));
    };
    request.send(body);
  });
}

export function call(method, path, json, more) {
  return send(method, path, json && new Blob([JSON.stringify(json)], { type: "application/json" }), more);
}

// For a request that is safe to repeat.
export async function persist(request, signal) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await request();
    } catch (error) {
      if (attempt === ATTEMPTS || !(error.outage || error.status === 429)) throw error;
    }
    await new Promise((resolve) => {
      setTimeout(resolve, 1000 * attempt);
      signal?.addEventListener("abort", resolve);
    });
  }
}
