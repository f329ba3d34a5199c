// The client's lower layers, without a server.

import assert from "node:assert/strict";
import { createCipheriv, randomBytes } from "node:crypto";
import test from "node:test";

import { ProtocolError } from "../../web/client/src/bytes.js";
import { Cipher } from "../../web/client/src/cipher.js";
import { Link } from "../../web/client/src/link.js";

const hex = (text) => Uint8Array.from(Buffer.from(text.replaceAll(" ", ""), "hex"));

function openLink({ accepts = true } = {}) {
  const got = [];
  const link = new Link({
    onMessage: (message, isReliable) => got.push(`${isReliable ? "reliable" : "unreliable"} ${Buffer.from(message)}`),
    onSection: (section) => got.push(`section ${Buffer.from(section)}`) && accepts,
  });
  return { link, got };
}

test("the cipher agrees with OpenSSL's, and opens nothing that was changed", () => {
  for (const size of [0, 1, 15, 16, 17, 63, 64, 65, 1200]) {
    for (const sequence of [0n, 2n ** 32n + 5n, 2n ** 64n - 1n]) {
      const [key, associated, body, nonce] = [randomBytes(32), randomBytes(22), randomBytes(size), Buffer.alloc(12)];
      nonce.writeBigUInt64LE(sequence, 4);
      const reference = createCipheriv("chacha20-poly1305", key, nonce, { authTagLength: 16 }).setAAD(associated);
      const sealed = Buffer.concat([reference.update(body), reference.final(), reference.getAuthTag()]);

      const cipher = new Cipher(key);
      assert.deepEqual(Buffer.from(cipher.seal(sequence, associated, body)), sealed);
      assert.deepEqual(Buffer.from(cipher.open(sequence, associated, sealed)), body);
      assert.equal(cipher.open(sequence ^ 1n, associated, sealed), null);
      assert.equal(cipher.open(sequence, associated.subarray(1), sealed), null);
      assert.equal(cipher.open(sequence, associated, sealed.subarray(1)), null);
      for (const place of [0, sealed.length - 1]) {
        assert.equal(
          cipher.open(
            sequence,
            associated,
            sealed.map((byte, index) => byte ^ Number(index === place)),
          ),
          null,
        );
      }
    }
  }
});

test("the packets in the manual mean what it says", () => {
  const { link, got } = openLink();
  link.receive(hex("78  02 00  00 00   00 00 00  03  04 68 69   01  04 79 6f   53"), 1);
  assert.deepEqual(got, ["reliable hi", "unreliable yo", "section S"]);
  assert.deepEqual(link.write(1.02), hex("61  02 00  00 00   00 00  14  01"));
});

test("a declined section, and a segment that comes early, are not acknowledged", () => {
  const { link, got } = openLink({ accepts: false });
  link.receive(hex("40 0200 0000 53"), 0);
  link.receive(hex("10 0100 010000 02 6869"), 0);
  link.receive(hex("10 0200 000000 02 0468"), 0);
  link.receive(hex("10 0300 010000 02 6869"), 0);
  assert.deepEqual(got, ["section S", "reliable hi"]);
  assert.equal(link.write(0).at(-1), 0b0011);
});

test("packet numbers wrap, and an old packet is ignored", () => {
  const { link, got } = openLink();
  for (const packet of ["40 0200 0000 61", "00 0070 62", "00 00e0 63", "00 0100 64", "00 ffff 78", "00 0100 78"])
    link.receive(hex(packet), 0);
  assert.deepEqual(got, ["section a", "section b", "section c", "section d"]);
});

test("a packet that breaks the rules is refused with the cause", () => {
  const cases = [
    ["00 0000", /states no version/],
    ["40 0100 0000", /version 1 of the wire format/],
    ["40 0200 00", /ends too early/],
    ["41 0200 0000 0500 00 01", /never sent/],
    ["50 0200 0000 000000 00", /segment is empty/],
    ["50 0200 0000 000000 02 0341", /compressed/],
    ["50 0200 0000 000000 04 feffff7f", /over the limit/],
    ["50 0200 0000 000000 0a ffffffffffffffffffff", /over 10 bytes/],
    ["48 0200 0000 01 01 0000 05 01", /fragment lies outside/],
  ];
  for (const [packet, cause] of cases) {
    assert.throws(
      () => openLink().link.receive(hex(packet), 0),
      (error) => error instanceof ProtocolError && cause.test(error.message),
      packet,
    );
  }
});

test("a server that takes nothing is sent a bounded number of packets, and then the queue fills", () => {
  const { link } = openLink();
  const fill = () => {
    for (let sent = 0; sent < 100; ++sent) link.send(new Uint8Array(60_000), true, 0);
  };
  assert.throws(fill, /faster than they are taken/);
  while (link.write(0));
  assert.equal(link.statistics.packetsSent, 128);
});
