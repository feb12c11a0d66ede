// The calls of the A2A protocol that both ends of a message make.
import { request } from "node:http";

export const A2A_PATH = "/a2a/v1";
// Takes the same calls, and passes them on to A2A one at a time. The link's proxy sends other gateways here.
export const RECEPTION_PATH = "/clawfleet/a2a";
export const MAX_BODY_BYTES = 2 ** 20;
export const WORKING = "TASK_STATE_WORKING";
export const COMPLETED = "TASK_STATE_COMPLETED";
export const FAILED = "TASK_STATE_FAILED";
export const REJECTED = "TASK_STATE_REJECTED";
export const NO_SUCH_TASK = -32001;

export function rpc(method, params) {
  return JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
}

// SendMessage wraps its task, and GetTask does not.
export function replyIn(text) {
  const { result, error } = JSON.parse(text);
  return { task: result?.task ?? result, error };
}

// Not fetch, which a proxy in the environment would receive, and which gives up after five minutes.
export function post({ address, port, path }, token, body, signal) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  return new Promise((resolve, reject) => {
    let connected = false;
    const fail = (error) => reject(Object.assign(new Error(error.code ?? error.message), { connected }));
    const call = request({ host: address, port, method: "POST", path, headers, agent: false, signal });
    const patience = setTimeout(() => call.destroy(new Error("no connection")), 15_000);
    call.on("socket", (socket) => socket.on("connect", () => ((connected = true), clearTimeout(patience))));
    call.on("close", () => clearTimeout(patience));
    call.on("error", fail);
    call.on("response", (response) => {
      let text = "";
      response.setEncoding("utf8").on("error", fail);
      response.on("data", (part) => (text += part).length > MAX_BODY_BYTES && call.destroy(new Error("too long")));
      response.on("end", () => resolve({ status: response.statusCode, text }));
    });
    call.end(body);
  });
}
