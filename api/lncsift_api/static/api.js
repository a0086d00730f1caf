// Calls to the service. Addresses are relative, so the page also works under a proxy's path prefix.

const KEY = "lncsift-key";
const PART_ATTEMPTS = 4;

export class Refused extends Error {
  constructor(status, body) {
    super(body?.detail ?? (status ? `The service answered with status ${status}.` : "The service cannot be reached."));
    this.status = status;
  }
}

// The key lasts as long as the tab, so a shared computer keeps none.
export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
  forget: () => sessionStorage.removeItem(KEY),
};

// XMLHttpRequest, because fetch does not report an upload's progress.
function send(method, path, body, onProgress) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open(method, `.${path}`);
    request.responseType = "json";
    request.setRequestHeader("Authorization", `Bearer ${encodeURIComponent(key.get())}`);
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onloadend = () => {
      const { status, response } = request;
      if (status >= 200 && status < 300) resolve(response);
      else reject(new Refused(status, response));
    };
    request.send(body);
  });
}

export function call(method, path, json) {
  return send(method, path, json && new Blob([JSON.stringify(json)], { type: "application/json" }));
}

// Resolves to the upload's id. `onProgress` gets the share of the file that has been sent.
export async function upload(file, onProgress) {
  const { id, parts } = await call("POST", "/v1/uploads", { name: file.name, bytes: file.size });
  for (const { api_url, offset, bytes } of parts) {
    const slice = file.slice(offset, offset + bytes);
    for (let attempt = 1; ; attempt++) {
      try {
        await send("PUT", api_url, slice, (sent) => onProgress((offset + sent) / (file.size || 1)));
        break;
      } catch (error) {
        if (attempt === PART_ATTEMPTS || ![0, 429, 502, 503, 504].includes(error.status)) throw error;
        await new Promise((resolve) => setTimeout(resolve, 1000 * attempt));
      }
    }
  }
  return id;
}
