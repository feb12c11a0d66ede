// Devices connect by WebSocket, and the tests POST their controls. It runs on a gateway, beside the plugin's library.
import { randomBytes } from "node:crypto";
import { on } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { json } from "node:stream/consumers";
import { accept, baileys } from "./noise.mjs";

const { Curve, WA_ADV_ACCOUNT_SIG_PREFIX, hmacSign, proto } = baileys;
const { WebSocketServer } = createRequire(`${process.env.BAILEYS}/`)("ws");
const SERVER = "s.whatsapp.net";
const devices = new Set();
// By a device's key, the number that it is linked to.
const links = new Map();
const sent = [];

const node = (tag, attrs = {}, content = undefined) => ({ tag, attrs, content });
const newId = () => randomBytes(8).toString("hex").toUpperCase();
const now = () => String(Math.floor(Date.now() / 1000));
const order = (child) => node("iq", { from: SERVER, type: "set", id: newId() }, [child]);
const jid = (number, device = "", server = SERVER) => `${number.slice(1)}${device}@${server}`;

function greet(device) {
  if (device.registers) {
    // This makes the plugin save its keys before anything is linked.
    device.send(node("ib", {}, [node("edge_routing", {}, [node("routing_info", {}, Buffer.from([8, 2]))])]));
    const references = [0, 1, 2].map(() => node("ref", {}, randomBytes(24).toString("base64")));
    device.send(order(node("pair-device", {}, references)));
  } else if ((device.number = links.get(device.key))) {
    device.send(node("success", { t: now(), lid: jid(device.number, ":1", "lid") }));
    device.send(node("ib", {}, [node("offline", { count: "0" })]));
  } else {
    device.send(node("failure", { reason: "401" }));
  }
}

function answer(device, { tag, attrs, content }) {
  const asked = content?.[0]?.tag;
  if (asked === "pair-device-sign") device.send(node("stream:error", { code: "515" }));
  else if (tag === "message") sent.push({ from: device.number, to: attrs.to });
  else if (tag === "iq" && attrs.type !== "result") {
    const known = {
      count: [node("count", { value: "100" })],
      digest: [node("digest")],
      query: attrs.xmlns === "w:g2" ? [node("group", { id: attrs.to, subject: "Lab" })] : undefined,
    };
    device.send(node("iq", { from: SERVER, type: "result", id: attrs.id }, known[asked]));
  }
}

const controls = {
  state() {},

  // As the phone does, with the three keys that the QR code holds.
  scan({ number, noiseKey, identityKey, secret }) {
    const phone = Curve.generateKeyPair();
    const details = proto.ADVDeviceIdentity.encode({ rawId: 1, timestamp: Number(now()), keyIndex: 1 }).finish();
    const signed = Buffer.concat([WA_ADV_ACCOUNT_SIG_PREFIX, details, Buffer.from(identityKey, "base64")]);
    const account = { details, accountSignatureKey: phone.public, accountSignature: Curve.sign(phone.private, signed) };
    const identity = proto.ADVSignedDeviceIdentity.encode(account).finish();
    const sealed = { details: identity, hmac: hmacSign(identity, Buffer.from(secret, "base64")) };
    const parts = [
      node("device-identity", {}, proto.ADVSignedDeviceIdentityHMAC.encode(sealed).finish()),
      node("device", { jid: jid(number, ":1"), lid: jid(number, ":1", "lid") }),
    ];
    links.set(noiseKey, number);
    [...devices].find((device) => device.key === noiseKey).send(order(node("pair-success", {}, parts)));
  },

  // WhatsApp would encrypt this.
  say({ number, author, text, group, mention }) {
    const extendedTextMessage = { text, contextInfo: { mentionedJid: mention ? [jid(number)] : [] } };
    const from = group ? { from: group, participant: jid(author) } : { from: jid(author) };
    const body = node("plaintext", {}, proto.Message.encode({ extendedTextMessage }).finish());
    const message = node("message", { ...from, id: newId(), t: now(), type: "text", notify: "Someone" }, [body]);
    for (const device of devices) if (device.number === number) device.send(message);
  },
};

const server = createServer(async (request, response) => {
  controls[request.url.slice(1)](await json(request));
  response.end(JSON.stringify({ connected: [...devices].flatMap((device) => device.number ?? []), sent }));
});

new WebSocketServer({ server }).on("connection", async (socket) => {
  const frames = on(socket, "message", { close: ["close"] });
  let device;
  try {
    device = await accept(frames, (data) => socket.send(data));
    devices.add(device);
    greet(device);
    for await (const [frame] of frames) answer(device, await device.read(frame));
  } catch (error) {
    console.error(error);
  } finally {
    devices.delete(device);
    socket.close();
  }
});
server.listen(Number(process.env.PORT), "127.0.0.1");
