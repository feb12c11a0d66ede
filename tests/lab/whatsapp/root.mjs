// The lab's certificate authority. The plugin's library pins WhatsApp's key and has no setting for another,
// so a process that is to trust the stand-in loads this file first.
import { createPrivateKey, createPublicKey } from "node:crypto";

const WHATSAPPS = "142375574d0a587166aae71ebe516437c4a28b73e3695c6ce1f7f9545da8ee6b";
const X25519_PKCS8 = Buffer.from("302e020100300506032b656e04220420", "hex");
export const ROOT = Buffer.alloc(32, 0x48);

const pair = createPrivateKey({ key: Buffer.concat([X25519_PKCS8, ROOT]), format: "der", type: "pkcs8" });
const ours = createPublicKey(pair).export({ format: "der", type: "spki" }).subarray(-32).toString("hex");
const from = Buffer.from;
Buffer.from = (value, ...rest) => from(value === WHATSAPPS ? ours : value, ...rest);
