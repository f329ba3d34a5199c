// The answers of the API, as docs/reference/inspector-api.md describes them.

/** @typedef {'x' | 'y' | 'z'} Axis */
/** @typedef {Record<Axis, number | string>} Point */
/** @typedef {{min: Point, max: Point}} Box */
/** @typedef {string | {list: Type} | {array: Type, size: number} | {optional: Type} | {struct: Fields}} Type */
/** @typedef {{[name: string]: Type}} Fields */

/**
 * @typedef {object} System
 * @property {string} name
 * @property {number} layer
 * @property {boolean} is_background
 * @property {number} step
 * @property {string[]} reads
 * @property {string[]} writes
 * @property {{system: number, reason: string}[]} after
 */

/**
 * @typedef {object} Game
 * @property {string} name
 * @property {number} dimensions
 * @property {'open' | 'clamp' | 'wrap'} edges
 * @property {Box} bounds
 * @property {number} reach
 * @property {number} tick_hz
 * @property {boolean} has_clients
 * @property {boolean} has_services
 * @property {{name: string, every: number}[]} layers
 * @property {{name: string, type: Type}[]} components
 * @property {System[]} systems
 */

/**
 * @typedef {'tick' | 'ms' | 'entities' | 'cells' | 'splits' | 'merges' | 'handovers' | 'ghosts_sent' | 'messages'
 *   | 'batch_bytes'} TickMeasure
 */
/** @typedef {Record<TickMeasure, number>} Tick */

/**
 * @typedef {object} Status
 * @property {number} tick
 * @property {string} session
 * @property {number} durable_tick
 * @property {number} edits
 * @property {number} faults
 * @property {number} entities
 * @property {number} cells
 * @property {number} workers
 * @property {boolean} paused
 * @property {number} steps_left
 * @property {boolean} is_replay
 * @property {boolean} is_kept
 * @property {Tick[]} ticks
 */

/** @typedef {{label: string} & Record<'entities' | 'cells' | 'ghosts' | 'busy_ms' | 'batch_bytes' | 'memory_mb', number>} Worker */
/** @typedef {{last_ms: number, total_seconds: number}} SystemTime */
/** @typedef {{name: string, size: number, limit: number | null}} Queue */
/** @typedef {{name: string} & Record<'open' | 'failing' | 'failures' | 'given_up' | 'refused' | 'call_seconds', number>} Service */
/** @typedef {{first_tick: number, last_tick: number, snapshots: number[]}} History */
/** @typedef {{id: string, bounds: Box} & Record<'depth' | 'worker' | 'entities' | 'ghosts' | 'ms' | 'age', number>} Cell */

/**
 * @typedef {object} MapAnswer
 * @property {number} tick
 * @property {number} count
 * @property {Cell[]} cells
 * @property {{from: number, to: number, count: number}[]} handovers
 * @property {{columns: number, rows: number, counts: string} | null} density
 * @property {{id: string[], u: number[], v: number[], cell: number[], kind: number[]} | null} entities
 * @property {string[][]} kinds
 * @property {{u: number[], v: number[], cell: number[]} | null} ghosts
 */

/**
 * @typedef {object} Entity
 * @property {number} tick
 * @property {string} id
 * @property {number} worker
 * @property {{name: string, value: unknown}[]} components
 */

/** @typedef {{entity: string, component: string, field: string, value: unknown, tick: number}} Edit */
/** @typedef {{tick: number, session: string, opening_tick: number, edits: Edit[]}} Edits */

/**
 * @typedef {{system: string, entity: string | null, user: string | null, problem: string, cost_in_words: string}
 *   & Record<'first_tick' | 'last_tick' | 'count', number>} Fault
 */

/**
 * @typedef {object} Faults
 * @property {Fault[]} recent
 * @property {{name: string, count: number}[]} systems
 * @property {{type: string, count: number}[]} dropped
 */

/**
 * @typedef {Record<'user' | 'avatar' | 'space' | 'address', string> & Record<'seconds' | 'round_trip_ms' | 'loss'
 *   | 'bytes_sent' | 'bytes_received' | 'sent_per_second' | 'received_per_second' | 'in_view' | 'queued_bytes', number>} Client
 */

/**
 * @typedef {Record<'clients' | 'entities' | 'connections' | 'updates' | 'bytes_sent' | 'messages_taken'
 *   | 'messages_dropped' | 'violations' | 'resets' | 'matches', number>
 *   & Record<'packets_dropped' | 'not_sent', {reason: string, count: number}[]> & {queues: Queue[], list: Client[]}} Gateway
 */

/**
 * @typedef {object} Shape
 * @property {'sphere' | 'cylinder' | 'box' | 'cone'} kind
 * @property {Point} centre
 * @property {number} radius
 * @property {number} margin
 * @property {Point} half_sides
 * @property {Point} direction
 * @property {number} half_angle
 * @property {number} hz
 * @property {boolean} is_negated
 */

/**
 * @typedef {object} ClientDetail
 * @property {Client} client
 * @property {Point | null} origin
 * @property {Shape[]} shapes
 * @property {{id: string, position: Point | null, hz: number}[]} entities
 * @property {{name: string, bytes: number}[]} components
 * @property {number} seconds_counted
 */

export {};
