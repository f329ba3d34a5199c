// The types of the public API.

/** @import { Entity } from "./replica/entity.js" */

/**
 * What a game's types are in JavaScript, by name. It serves type checking only.
 * @typedef {object} GameTypes
 * @property {Record<string, any>} components
 * @property {Record<string, any>} fromClients
 * @property {Record<string, any>} toClients
 */

/** @typedef {{x: number, y: number, z: number}} Position */

/**
 * @template {GameTypes} Game
 * @typedef {Game["components"] & {Position: Position}} Components
 */

/**
 * @template {GameTypes} Game
 * @typedef {{[Type in keyof Game["toClients"]]: {type: Type, value: Game["toClients"][Type]}}[keyof Game["toClients"]]} Reply
 */

/**
 * After `reconnected`, an entity that is still in view enters again.
 * @typedef {"leftView" | "destroyed" | "reconnected"} Departure
 */

/**
 * @template {GameTypes} Game
 * @typedef {object} Events
 * @property {(entity: Entity<Game>) => void} enter
 * @property {(entity: Entity<Game>) => void} change
 * @property {(entity: Entity<Game>, why: Departure) => void} leave
 * @property {(id: string | null) => void} avatar The user has another entity, which may not be in view yet.
 * @property {(id: string | null) => void} space Another is in view. Null is the open world.
 * @property {(reason: string) => void} disconnect `state` tells whether the client tries again.
 * @property {() => void} reconnect
 * @property {() => void} reset The server has lost inputs in a crash, so the last second may not have happened.
 * @property {(bytes: Uint8Array) => void} bytes From `Relay::send_bytes`
 */

/**
 * @typedef {object} CellsReport
 * @property {number} tick
 * @property {number} entities
 * @property {number} handovers
 * @property {number} cellCount It may be more than are listed.
 * @property {{bounds: {min: Position, max: Position}, depth: number, worker: number, entities: number, ghosts: number}[]} cells
 */

/**
 * All but `connections` are of the latest connection.
 * @typedef {object} Statistics
 * @property {number} roundTripMs
 * @property {number} jitterMs
 * @property {number} loss The share of its recent packets that was lost
 * @property {number} packetsSent
 * @property {number} packetsReceived
 * @property {number} bytesSent
 * @property {number} bytesReceived
 * @property {number} sendQueue Bytes of reliable messages that are not acknowledged yet
 * @property {number} updates Entities' states that it has read
 * @property {number} connections
 */

/**
 * @typedef {object} Ticket
 * @property {Uint8Array | ArrayBuffer | string} token Its bytes, or Base64
 * @property {string} url The gateway's WebSocket, like wss://game.example/play
 */

/**
 * Is called for each attempt to connect, and may name another gateway each time.
 * @typedef {(attempt: {signal: AbortSignal}) => Ticket | Promise<Ticket>} TicketSource
 */

/**
 * They hold for each direction. Packets keep their order, as on any WebSocket.
 * @typedef {object} NetworkConditions
 * @property {number} [delayMs] Up to 1,000
 * @property {number} [jitterMs] Up to this much more or less
 * @property {number} [loss] A chance, from 0 to 1
 */

/**
 * What a client had in view some seconds ago.
 * @template {GameTypes} [Game=GameTypes]
 * @typedef {object} PastWorld
 * @property {number} smoothTick
 * @property {string | null} avatarId
 * @property {string | null} space
 * @property {ReadonlyMap<string, Entity<Game>>} entities
 */

/**
 * @typedef {object} ClientOptions
 * @property {TicketSource} [tickets] By default, `developmentTickets()`
 * @property {number} [patienceSeconds] For how long it tries to connect, at first and after each loss. 60 by default.
 * @property {number} [extraDelaySeconds] Is added to the delay of `smooth`.
 * @property {number} [pastSeconds] How far back `past()` lies, up to a minute. By default there is none.
 * @property {NetworkConditions} [conditions] To simulate
 * @property {new (url: string) => object} [WebSocket] By default the global one, or else that of the package `ws`
 * @property {AbortSignal} [signal] Closes the client, also while it first connects.
 */

export {};
