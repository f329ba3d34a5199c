// Seeded values of any type that a server describes, with the extremes far more often than chance would have them.

import { createHash } from "node:crypto";

export class Random {
  #seed;
  #drawn = 0;

  constructor(seed) {
    this.#seed = seed;
  }

  /** 64 of them. */
  bits() {
    return createHash("sha1").update(`${this.#seed} ${++this.#drawn}`).digest().readBigUInt64LE();
  }

  below(end) {
    return Number(this.bits() % BigInt(end));
  }

  pick(items) {
    return items[this.below(items.length)];
  }
}

/** Turns a type as the inspector writes it into a shape like those of a client's schema. */
export function shapeOf(type, name = "") {
  if (typeof type === "string") {
    const [, word, bits] = /^([a-z]+)(\d*)$/.exec(type);
    return { name, kind: { int: "signed", uint: "unsigned", entity: "id" }[word] ?? word, size: bits / 8, inner: [] };
  }
  if (type.struct) {
    return { name, kind: "record", inner: Object.entries(type.struct).map(([field, inner]) => shapeOf(inner, field)) };
  }
  const kind = ["array", "list", "optional"].find((key) => key in type);
  return { name, kind, size: type.size, inner: [shapeOf(type[kind])] };
}

const floats = [0, -0, 1, -1, 0.5, 3, 100, -100, 1e-45, 1e-20, 1e9, 2 ** 31, -(2 ** 63), 1e20, 3.4e38, -3.4e38];
const doubles = [...floats, Number.MIN_VALUE, 1e200, Number.MAX_VALUE, -Number.MAX_VALUE];

function integer({ kind, size }, random, tick) {
  const bits = 8 * size;
  const top = 1n << BigInt(bits - 1);
  const plausible = [BigInt(random.below(8)), BigInt(tick + random.below(8))];
  const value = random.pick(random.below(2) ? plausible : [0n, -1n, top, top - 1n, 100n, random.bits()]);
  return kind === "signed" ? BigInt.asIntN(bits, value) : BigInt.asUintN(bits, value);
}

/**
 * `ids` and `tick` make some values plausible. A value for the inspector `isJson`, and need not be finite. The first
 * string or list has `length` items, if that is given.
 */
export function randomValue(shape, random, { ids, tick, isJson = false, length }) {
  const nextLength = () => {
    const next = length ?? random.pick([0, 1, 1, 2, 3, 8]);
    length = undefined;
    return next;
  };
  const items = (item, count) => {
    const few = Array.from({ length: Math.min(count, 8) }, () => make(item));
    return Array.from({ length: count }, (_, index) => few[index % few.length]);
  };
  const make = (part) => {
    switch (part.kind) {
      case "bool":
        return random.below(2) === 1;
      case "signed":
      case "unsigned": {
        const value = integer(part, random, tick);
        if (Number.isSafeInteger(Number(value))) return Number(value);
        return isJson ? String(value) : value;
      }
      case "float":
        if (random.below(3) === 0) return (random.below(2001) - 1000) / 500;
        if (isJson && random.below(5) === 0) return random.pick(["nan", "inf", "-inf"]);
        return random.pick(part.size === 4 ? floats : doubles);
      case "id":
        return random.pick([random.pick(ids), random.pick(ids), "0", random.bits().toString(16)]);
      case "string":
        return random.pick(["x", "\0", "\n", '"', "<", "%", "é", "😀"]).repeat(nextLength());
      case "array":
        return items(part.inner[0], part.size);
      case "list":
        return items(part.inner[0], nextLength());
      case "optional":
        return random.below(3) === 0 ? null : make(part.inner[0]);
      default:
        return Object.fromEntries(part.inner.map((field) => [field.name, make(field)]));
    }
  };
  return make(shape);
}
