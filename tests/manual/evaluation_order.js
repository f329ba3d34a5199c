// Finds C++ that draws random numbers, or asks a source for ids, in an order that the compiler may choose.
// It goes by names and brackets, so it misses a helper of another file that is not handed a `random`.

const ofStreams = "bits|uniform|below|between|chance|normal|exponential|poisson|weighted|direction[23]";
const ofSources = "random|spawn|request|send|send_after|reply";
const isEffect = new RegExp(`^(${ofStreams}|${ofSources})$`);
const anyReceiver = "*";

/** What follows one of these is evaluated in a fixed order with what precedes it. */
const sequencing = /^(;|&&|\|\||\?|:|<<|>>|[-+*/%&|^]?=)$/;
const closers = { "(": ")", "[": "]", "{": "}" };
const lexeme = /\/\/.*|\/\*[^]*?\*\/|R"(\w*)\([^]*?\)\1"|"(?:\\.|[^"\\])*"|\d[\w'.]*|'(?:\\.|[^'\\])+'|\w+|->|::|&&|\|\||<<|>>|[-+*/%&|^<>=!]=|\S/g;

/**
 * @typedef {{text: string, at: number, inside?: Token[]}} Token A word, a sign, or a bracket with its contents
 * @typedef {{receiver: string, at: number}} Effect
 */

/** @returns {Token[]} */
function parse(/** @type {string} */ code) {
  /** @type {Token[]} */
  const open = [{ text: "", at: 0, inside: [] }];
  for (const { 0: text, index: at } of code.matchAll(lexeme)) {
    if (/^\/[/*]/.test(text)) continue;
    const parent = open.at(-1);
    if (text === closers[parent.text]) {
      open.pop();
      continue;
    }
    const token = Object.hasOwn(closers, text) ? { text, at, inside: [] } : { text, at };
    parent.inside.push(token);
    if (token.inside) open.push(token);
  }
  return open[0].inside;
}

/** Whether the brace at this place opens a lambda's body, which does not run where it stands. */
function isLambdaBody(/** @type {Token[]} */ tokens, /** @type {number} */ index) {
  const before = tokens.slice(Math.max(0, index - 8), index).map(({ text }) => text).join(" ");
  return tokens[index].text === "{" && /\[( \()?( mutable)?( -> [^;,={]+)?$/.test(before);
}

/** The stream or source that the token at this place advances, if any. */
function receiverAt(/** @type {Token[]} */ tokens, /** @type {number} */ index, /** @type {Set<string>} */ helpers) {
  const [owner, before, text, after] = [-2, -1, 0, 1].map((offset) => tokens[index + offset]?.text ?? "");
  const isMember = before === "." || before === "->";
  if (after === "(" && isMember && isEffect.test(text)) return /^\w/.test(owner) ? owner : undefined;
  if (after === "(" && !isMember && helpers.has(text)) return anyReceiver;
  const handed = after === "(" && /^\w/.test(text) ? tokens[index + 1].inside : [];
  const isWhole = (/** @type {number} */ at) => [handed[at - 1], handed[at + 1]].every((next) => !next || next.text === ",");
  return handed.find((token, at) => /^random_?$/.test(token.text) && isWhole(at))?.text;
}

class Search {
  /** @type {number[]} */
  found = [];
  /** The named lambdas that draw. @type {Set<string>} */
  helpers = new Set();

  /** Notes each of `effects` that shares its receiver with one of `unordered`. */
  compare(/** @type {Effect[]} */ unordered, /** @type {Effect[]} */ effects) {
    for (const { receiver, at } of effects) {
      if (unordered.some((other) => other.receiver === receiver || [other.receiver, receiver].includes(anyReceiver))) this.found.push(at);
    }
  }

  /** @returns {Effect[]} */
  effectsAt(/** @type {Token[]} */ tokens, /** @type {number} */ index) {
    const { text, at, inside } = tokens[index];
    if (!inside) {
      const receiver = receiverAt(tokens, index, this.helpers);
      return receiver ? [{ receiver, at }] : [];
    }
    const effects = this.effectsOf(inside, text === "(");
    if (!isLambdaBody(tokens, index)) return effects;
    const capture = tokens.findLastIndex((token, place) => place < index && token.text === "[");
    if (effects.length > 0 && tokens[capture - 1]?.text === "=") this.helpers.add(tokens[capture - 2].text);
    return [];
  }

  /** An operand's own calls are in order. Operands are not, nor are the arguments of a call. @returns {Effect[]} */
  effectsOf(/** @type {Token[]} */ tokens, /** @type {boolean} */ areArguments) {
    /** @type {Effect[][]} */
    let [earlierArguments, earlierOperands, operand] = [[], [], []];
    /** @type {Effect[]} */
    const all = [];
    for (const [index, { text, inside }] of tokens.entries()) {
      const effects = this.effectsAt(tokens, index);
      this.compare([...earlierArguments, ...earlierOperands], effects);
      all.push(...effects);
      operand.push(...effects);
      if (text === "," && areArguments) earlierArguments = [...all];
      if (text === ";") earlierArguments = [];
      const endsBlock = text === "{" && !/^[\w>]/.test(tokens[index - 1]?.text ?? "");
      const endsCondition = inside && /^(if|for|while|switch)$/.test(tokens[index - 1]?.text ?? "");
      if (text === "," || sequencing.test(text) || endsBlock || endsCondition || /^(return|else)$/.test(text)) {
        [earlierOperands, operand] = [[], []];
      } else if (/^([-+*/%&|^<>]|[<>=!]=)$/.test(text)) {
        [earlierOperands, operand] = [[...earlierOperands, ...operand], []];
      }
    }
    return all;
  }
}

/** @returns {number[]} The lines, from 1, with a draw whose order among others is unspecified */
export function unorderedDraws(/** @type {string} */ code) {
  const search = new Search();
  search.effectsOf(parse(code), false);
  return [...new Set(search.found.map((at) => code.slice(0, at).split("\n").length))];
}
