/** The callers' side of the sidecar: its listeners, and the calls that have come in through them. */
import { newCallId } from '../call/call.ts'
import type { QueueWrite } from '../call/lifecycle.ts'
import type { Roster } from '../call/roster.ts'
import type { Door } from '../config/addressing.ts'
import type { WholeAnswer } from '../model/http.ts'
import type { CallRecord } from '../model/record.ts'
import type { Address } from '../model/settings.ts'
import { headerLines } from '../wire/message-writer.ts'
import { Listener } from './listener.ts'
import { OpenVisits } from './open-visits.ts'
import { ownError, type Problem, statusOf } from './own-error.ts'
import { type Marks, markLines } from './reply-headers.ts'
import type { Line, Turn } from './turn.ts'
import { type Lobby, Visit } from './visit.ts'
import { writeAnswer } from './write-answer.ts'

const OWN_PATHS = '/_outrigger/'
const OWN_TARGET = /^(?:https?:\/\/[^/]*)?(\/_outrigger\/[^?#]*)/
/** `timeout.stall`, for a request that is no dependency's. */
const STALL_MS = 5000

const CONNECT_PROBLEM: Problem = {
  reason: 'bad_request',
  status: 405,
  message:
    'Outrigger cannot be used as HTTPS_PROXY: a CONNECT tunnel is encrypted, so it could not time, retry or answer the calls inside. Point the base URL at Outrigger with http://; it speaks TLS to the dependency.',
}
const NO_OWN_PATH: Problem = { reason: 'unknown_dependency', message: 'Outrigger serves nothing at this path.' }

export interface OwnAnswer {
  readonly answer: WholeAnswer
  readonly marks: Marks
}

export interface ProxyParts {
  readonly roster: () => Roster
  readonly queueWrite: QueueWrite
  /** Reads a path under `/_outrigger/`. Null if nothing is served there. */
  readonly readOwn: (path: string) => Promise<OwnAnswer> | null
}

export class CallerProxy implements Lobby {
  readonly queueWrite: QueueWrite
  readonly visits = new OpenVisits<Visit>()
  mainPort = 0
  onVisitEnded: () => void = () => {}
  private readonly parts: ProxyParts
  private readonly listeners: Listener[] = []

  constructor(parts: ProxyParts) {
    this.parts = parts
    this.queueWrite = parts.queueWrite
  }

  /** Opens the main listener, or with `dependency` one that it has to itself. The result is the port. */
  async listen(address: Address, dependency: string | null): Promise<number> {
    const door = { port: 0, dependency }
    const listener = new Listener({
      onRequest: (turn) => this.receive(turn, door),
      refuse: (turn, problem) => this.refuse(turn, problem),
      onBroken: (line, error) => this.onBroken(line, error),
    })
    this.listeners.push(listener)
    const { observer } = this.parts.roster().world
    await listener.open(address, (error) => observer.advise(null, `A connection was not accepted: ${error.message}`))
    door.port = listener.port
    if (dependency === null) this.mainPort = listener.port
    return listener.port
  }

  close(): void {
    for (const listener of this.listeners) listener.close()
  }

  private receive(turn: Turn, door: Door): void {
    const { method, target } = turn
    const ownPath = target.includes(OWN_PATHS) ? OWN_TARGET.exec(target)?.[1] : undefined
    if (method === 'CONNECT') this.refuse(turn, CONNECT_PROBLEM)
    else if (ownPath !== undefined) this.serveOwn(turn, ownPath)
    else {
      const roster = this.parts.roster()
      const addressed = roster.addresses.resolve(target, turn.host, door)
      if (addressed.dependency === null) this.refuse(turn, addressed)
      else new Visit(this, roster, addressed, turn).begin()
    }
  }

  private serveOwn(turn: Turn, path: string): void {
    const reading = turn.method === 'GET' || turn.method === 'HEAD' ? this.parts.readOwn(path) : null
    if (reading === null) this.refuse(turn, NO_OWN_PATH)
    reading?.then((own) => turn.isOver || writeOwn(turn, own)).catch((error) => this.onBroken(turn.line, error))
  }

  private onBroken(line: Line, error: unknown): void {
    this.parts.roster().world.observer.log.error({ err: error }, 'a request broke inside Outrigger')
    line.drop()
  }

  /** For a request that is no dependency's. */
  private refuse(turn: Turn, problem: Problem): void {
    const { world, config } = this.parts.roster()
    const { method } = turn
    const record: CallRecord = {
      id: newCallId(),
      dependency: null,
      route: null,
      method,
      effect: null,
      source: 'error',
      reason: problem.reason,
      status: statusOf(problem, null),
      attempts: 0,
      acted: /^(GET|HEAD|OPTIONS)$/.test(method) ? null : 'no',
      arrivedAt: world.clock.now(),
      durationMs: 0,
      decisions: [{ atMs: 0, rule: 'request', input: problem.message, branch: 'not sent', hint: null }],
      configHash: config.hash,
    }
    world.observer.callEnded(record)
    writeOwn(turn, { answer: ownError(problem, record, null), marks: record })
  }
}

function writeOwn(turn: Turn, { answer, marks }: OwnAnswer): void {
  writeAnswer(turn, answer, headerLines(answer.headers) + markLines(marks), STALL_MS)
}
