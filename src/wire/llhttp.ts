/**
 * llhttp, the parser inside both Node and undici, in the WebAssembly build that undici ships. It alone says what is
 * valid HTTP and where a message ends. Its callbacks only note what it has found, so nothing runs while it does.
 */
import { createRequire } from 'node:module'

interface Exports {
  readonly memory: { readonly buffer: ArrayBuffer }
  malloc(bytes: number): number
  llhttp_alloc(type: number): number
  llhttp_free(state: number): void
  llhttp_reset(state: number): void
  llhttp_execute(state: number, at: number, length: number): number
  llhttp_get_error_pos(state: number): number
  llhttp_get_error_reason(state: number): number
  llhttp_get_method(state: number): number
  llhttp_get_http_major(state: number): number
  llhttp_get_http_minor(state: number): number
  llhttp_message_needs_eof(state: number): number
  llhttp_set_lenient_optional_cr_before_lf(state: number, isOn: 1): void
  llhttp_set_lenient_spaces_after_chunk_size(state: number, isOn: 1): void
}

interface Constants {
  readonly TYPE: Readonly<Record<'REQUEST' | 'RESPONSE', number>>
  readonly ERROR: Readonly<Record<'OK' | 'PAUSED', number>>
  readonly METHODS: Readonly<Record<string, number>>
}

declare const WebAssembly: {
  Module: new (code: Buffer) => object
  Instance: new (module: object, imports: object) => { exports: Exports }
}

const require = createRequire(import.meta.url)
const { TYPE, ERROR, METHODS }: Constants = require('undici/lib/llhttp/constants.js')
const METHOD_NAMES = new Map(Object.entries(METHODS).map(([name, number]) => [number, name]))

/** The most bytes that one `parse` takes. */
export const WINDOW_BYTES = 256 * 1024

/** What a span of bytes is. A request's target and an answer's reason phrase are both `LINE`. */
export const LINE = 0
export const NAME = 1
export const VALUE = 2
export const BODY = 3

/** What the last `parse` found. The next one overwrites it. */
export const found = {
  /** Kind, start and end of each span. The densest input, `a:` and a line feed, has two spans in three bytes. */
  spans: new Int32Array(3 * WINDOW_BYTES),
  spansEnd: 0,
  hasBegun: false,
  /** Where in `spans` the head ended, or -1. */
  headEnd: -1,
  status: 0,
  isUpgrade: false,
  keepsAlive: false,
  runsUntilClose: false,
  /** Where in the bytes the message ended, or -1. */
  messageEnd: -1,
}

let offset = 0
let isAnswerToHead = false

/** RFC 9112, 6.3: whatever their headers say, these answers end with them. */
export function hasNoBody(status: number, answersHead: boolean): boolean {
  return answersHead || status < 200 || status === 204 || status === 304
}

function addSpan(kind: number, at: number, length: number): number {
  const { spans, spansEnd } = found
  spans[spansEnd] = kind
  spans[spansEnd + 1] = at + offset
  spans[spansEnd + 2] = at + offset + length
  found.spansEnd = spansEnd + 3
  return ERROR.OK
}

const { exports: llhttp }: { exports: Exports } = new WebAssembly.Instance(
  new WebAssembly.Module(require('undici/lib/llhttp/llhttp-wasm.js')),
  {
    env: {
      wasm_on_message_begin(_state: number): number {
        found.hasBegun = true
        return ERROR.OK
      },
      wasm_on_url: (_state: number, at: number, length: number) => addSpan(LINE, at, length),
      wasm_on_status: (_state: number, at: number, length: number) => addSpan(LINE, at, length),
      wasm_on_header_field: (_state: number, at: number, length: number) => addSpan(NAME, at, length),
      wasm_on_header_value: (_state: number, at: number, length: number) => addSpan(VALUE, at, length),
      wasm_on_body: (_state: number, at: number, length: number) => addSpan(BODY, at, length),
      /** A result of 1 says that no body follows. A request's status is 0. */
      wasm_on_headers_complete(state: number, status: number, isUpgrade: number, keepsAlive: number): number {
        found.headEnd = found.spansEnd
        found.status = status
        found.isUpgrade = isUpgrade === 1
        found.keepsAlive = keepsAlive === 1
        const isBare = status !== 0 && hasNoBody(status, isAnswerToHead)
        found.runsUntilClose = keepsAlive === 0 && !isBare && llhttp.llhttp_message_needs_eof(state) === 1
        return isBare ? 1 : 0
      },
      wasm_on_message_complete: (_state: number) => ERROR.PAUSED,
    },
  },
)

const windowAt = llhttp.malloc(WINDOW_BYTES)
let memory = Buffer.from(llhttp.memory.buffer)

/** One connection's place in its stream of messages. */
export class Parser {
  private readonly state: number

  constructor(readsAnswers: boolean) {
    this.state = llhttp.llhttp_alloc(readsAnswers ? TYPE.RESPONSE : TYPE.REQUEST)
    // Memory that has grown leaves its old view empty.
    if (memory.length === 0) memory = Buffer.from(llhttp.memory.buffer)
    if (!readsAnswers) return
    // Chunks as old servers write them: ended by a bare line feed, or with a size padded with spaces.
    llhttp.llhttp_set_lenient_optional_cr_before_lf(this.state, 1)
    llhttp.llhttp_set_lenient_spaces_after_chunk_size(this.state, 1)
  }

  get method(): string {
    return METHOD_NAMES.get(llhttp.llhttp_get_method(this.state)) ?? ''
  }

  get isHttp11(): boolean {
    return llhttp.llhttp_get_http_major(this.state) === 1 && llhttp.llhttp_get_http_minor(this.state) === 1
  }

  /** Fills in `found`, and stops at the end of a message. The result is what is wrong with the bytes, or null. */
  parse(bytes: Buffer, from: number, to: number, answersHead: boolean): string | null {
    memory.set(new Uint8Array(bytes.buffer, bytes.byteOffset + from, to - from), windowAt)
    offset = from - windowAt
    isAnswerToHead = answersHead
    found.spansEnd = 0
    found.hasBegun = false
    found.headEnd = found.messageEnd = -1
    const result = llhttp.llhttp_execute(this.state, windowAt, to - from)
    if (result === ERROR.PAUSED) found.messageEnd = llhttp.llhttp_get_error_pos(this.state) + offset
    if (result === ERROR.PAUSED || result === ERROR.OK) return null
    const reasonAt = llhttp.llhttp_get_error_reason(this.state)
    return memory.toString('latin1', reasonAt, memory.indexOf(0, reasonAt))
  }

  /** Makes it ready for the start of a message. */
  reset(): void {
    llhttp.llhttp_reset(this.state)
  }

  free(): void {
    llhttp.llhttp_free(this.state)
  }
}
