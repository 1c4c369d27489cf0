/** Reads a caller's body into memory where it fits, so that it can be sent again, and otherwise lets it stream. */
import { Readable } from 'node:stream'
import { SMALL_BODY_BYTES } from '../call/buffer-budget.ts'
import type { World } from '../call/world.ts'
import type { Timer } from '../model/clock.ts'
import type { Upload } from '../model/http.ts'
import { formatDuration } from '../model/units.ts'
import { HeldBytes } from '../wire/held-bytes.ts'
import { pieceOf } from '../wire/pieces.ts'
import type { Problem } from './own-error.ts'
import type { BodyReader, Turn } from './turn.ts'

export interface BodyLimits {
  readonly dependency: string
  readonly maxBufferBytes: number
  readonly stallMs: number
}

/** One of these is called, once, unless the caller hangs up first. */
export interface AwaitsBody {
  onBody(body: Buffer | Upload): void
  onNoBody(why: Problem): void
}

export class RequestBody implements BodyReader {
  /** It would have fitted `maxBuffer`, but the dependency's buffers were full. */
  foundNoRoom = false
  private readonly turn: Turn
  private readonly limits: BodyLimits
  private readonly world: World
  private readonly waiter: AwaitsBody
  private readonly held = new HeldBytes()
  private budgetedBytes = 0
  private timer: Timer | null = null
  private upload: Readable | null = null

  constructor(turn: Turn, limits: BodyLimits, world: World, waiter: AwaitsBody) {
    this.turn = turn
    this.limits = limits
    this.world = world
    this.waiter = waiter
  }

  read(): void {
    const { length } = this.turn
    this.turn.body = this
    if (length !== null && !this.makeRoom(length)) this.stream()
    else {
      this.held.expected = length ?? 0
      this.watch()
    }
  }

  onPiece(piece: Buffer): void {
    const { held, turn } = this
    if (this.upload !== null) {
      if (!this.upload.push(pieceOf(piece))) turn.line.socket.pause()
      return
    }
    held.add(piece)
    this.timer?.cancel()
    if (turn.length === null && !this.makeRoom(held.length)) this.stream()
    else if (held.length !== turn.length) this.watch()
  }

  onEnd(): void {
    this.timer?.cancel()
    if (this.upload === null) this.waiter.onBody(this.held.take())
    else this.upload.push(null)
  }

  /** Some of an upload may have gone on, so there the caller is taken to have hung up. */
  onMalformed(why: Problem): void {
    if (this.upload === null) this.fail(why)
    else this.turn.line.drop()
  }

  /** Call when the call is over. What is left of an upload is then dropped. */
  release(): void {
    if (this.budgetedBytes > 0) this.world.buffers.giveBack(this.limits.dependency, this.budgetedBytes)
    this.budgetedBytes = 0
    this.turn.body = null
    this.timer?.cancel()
    this.upload?.destroy()
  }

  private watch(): void {
    const { stallMs } = this.limits
    this.timer = this.world.clock.after(stallMs, () =>
      this.fail({
        reason: 'timeout',
        message: `The request's body stood still for ${formatDuration(stallMs)} (timeout.stall).`,
      }),
    )
  }

  private fail(why: Problem): void {
    this.release()
    this.turn.keepsAlive = false
    this.waiter.onNoBody(why)
  }

  private makeRoom(bytes: number): boolean {
    const { dependency, maxBufferBytes } = this.limits
    if (bytes > maxBufferBytes) return false
    if (bytes <= SMALL_BODY_BYTES) return true
    this.foundNoRoom = !this.world.buffers.tryTake(dependency, bytes - this.budgetedBytes, maxBufferBytes)
    if (!this.foundNoRoom) this.budgetedBytes = bytes
    return !this.foundNoRoom
  }

  private stream(): void {
    const { held, turn } = this
    this.upload = new Readable({ read: () => turn.isRead || turn.line.socket.resume() })
    if (held.length > 0) this.upload.push(held.take())
    this.waiter.onBody({ stream: this.upload, length: turn.length })
  }
}
