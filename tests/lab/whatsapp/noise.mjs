// The server's side of the Noise XX handshake, and of the frames after it.
import { ROOT } from "./root.mjs";

export const baileys = await import(`${process.env.BAILEYS}/lib/index.js`);
const { Curve, NOISE_MODE, NOISE_WA_HEADER, aesDecryptGCM, aesEncryptGCM, hkdf, proto, sha256 } = baileys;
const NOTHING = Buffer.alloc(0);

function certificate(key, signer) {
  const details = proto.CertChain.NoiseCertificate.Details.encode({ issuerSerial: 0, key }).finish();
  return { details, signature: Curve.sign(signer, details) };
}

function nonce(count) {
  const bytes = Buffer.alloc(12);
  bytes.writeUInt32BE(count, 8);
  return bytes;
}

class Handshake {
  hash = Buffer.from(NOISE_MODE);
  salt = this.hash;

  note(data) {
    this.hash = sha256(Buffer.concat([this.hash, data]));
    return data;
  }

  derive(secret) {
    const keys = Buffer.from(hkdf(Buffer.from(secret), 64, { salt: this.salt, info: "" }));
    return [keys.subarray(0, 32), keys.subarray(32)];
  }

  mix(own, theirs) {
    [this.salt, this.key] = this.derive(Curve.sharedKey(own.private, theirs));
    this.count = 0;
  }

  seal(plain) {
    return this.note(aesEncryptGCM(plain, this.key, nonce(this.count++), this.hash));
  }

  open(sealed) {
    const plain = aesDecryptGCM(sealed, this.key, nonce(this.count++), this.hash);
    this.note(sealed);
    return plain;
  }
}

// `frames` yields one frame for each WebSocket message.
export async function accept(frames, write) {
  const next = async () => (await frames.next()).value[0];
  const send = (data) => write(Buffer.concat([nonce(data.length).subarray(9), data]));
  const [ephemeral, lasting, intermediate] = [0, 1, 2].map(() => Curve.generateKeyPair());
  const state = new Handshake();

  const intro = await next();
  const hello = intro.subarray(intro.indexOf(NOISE_WA_HEADER) + NOISE_WA_HEADER.length + 3);
  const theirs = proto.HandshakeMessage.decode(hello).clientHello.ephemeral;
  [NOISE_WA_HEADER, theirs, ephemeral.public].forEach((data) => state.note(data));
  state.mix(ephemeral, theirs);
  const serverHello = { ephemeral: ephemeral.public, static: state.seal(lasting.public) };
  state.mix(lasting, theirs);
  const leaf = certificate(lasting.public, intermediate.private);
  const chain = proto.CertChain.encode({ leaf, intermediate: certificate(intermediate.public, ROOT) });
  serverHello.payload = state.seal(chain.finish());
  send(proto.HandshakeMessage.encode({ serverHello }).finish());

  const { clientFinish } = proto.HandshakeMessage.decode((await next()).subarray(3));
  const deviceKey = state.open(clientFinish.static);
  state.mix(ephemeral, deviceKey);
  const payload = proto.ClientPayload.decode(state.open(clientFinish.payload));
  const [inward, outward] = state.derive(NOTHING);
  let [received, sent] = [0, 0];
  return {
    key: deviceKey.toString("base64"),
    registers: Boolean(payload.devicePairingData),
    send: (node) => send(aesEncryptGCM(baileys.encodeBinaryNode(node), outward, nonce(sent++), NOTHING)),
    read: (frame) => baileys.decodeBinaryNode(aesDecryptGCM(frame.subarray(3), inward, nonce(received++), NOTHING)),
  };
}
