/**
 * Keep-alive connections to one origin. Each attempt has a connection to itself, which it can destroy at any stage.
 * The bulkhead bounds how many there are.
 *
 * A write that meets a connection which the dependency has just closed is left in doubt. So requests go out only after
 * the event loop has heard all that the network has to say, and never on a connection freed in that same turn.
 */
import { performance } from 'node:perf_hooks'
import type { DependencySettings } from '../model/settings.ts'
import { afterPoll } from '../wire/after-poll.ts'
import { headerLines } from '../wire/message-writer.ts'
import { Connection } from './connection.ts'
import { Dialer, type DialSettings } from './dialer.ts'
import { Dispatch, type Origin } from './dispatch.ts'
import { IdleConnections } from './idle-connections.ts'
import type { Outgoing, Receiver, Sending, Transport } from './transport.ts'
import type { Addressing } from './write-request.ts'

export type PoolSettings = DialSettings & Pick<DependencySettings, 'pool'>

export class Pool implements Transport, Origin {
  readonly addressing: Addressing
  private readonly settings: PoolSettings['pool']
  private readonly dialer: Dialer
  private readonly idle = new IdleConnections()
  private justFreed: Connection[] = []
  private waiting: Dispatch[] = []
  private isTurnDue = false
  private isRetired = false

  constructor(settings: PoolSettings) {
    this.settings = settings.pool
    this.dialer = new Dialer(settings)
    const forwarding = this.dialer.forwardingHeaders
    this.addressing = {
      prefix: forwarding === null ? '' : settings.origin,
      lines: headerLines(['Host', new URL(settings.origin).host, ...(forwarding ?? [])]),
    }
  }

  send(outgoing: Outgoing, receiver: Receiver): Sending {
    const dispatch = new Dispatch(outgoing, receiver, this)
    this.waiting.push(dispatch)
    this.askForTurn()
    return dispatch
  }

  giveBack(connection: Connection, idleLimitMs: number): void {
    const { idleMs, maxAgeMs } = this.settings
    connection.idleUntil = Math.min(performance.now() + Math.min(idleMs, idleLimitMs), connection.openedAt + maxAgeMs)
    this.justFreed.push(connection)
    this.askForTurn()
  }

  retire(): void {
    this.isRetired = true
    this.idle.closeAll()
  }

  private askForTurn(): void {
    if (!this.isTurnDue) afterPoll(this.takeTurn)
    this.isTurnDue = true
  }

  private readonly takeTurn = (): void => {
    const { waiting, justFreed, idle } = this
    const now = performance.now()
    this.isTurnDue = false
    this.waiting = []
    this.justFreed = []
    let soonFree = justFreed.length
    for (const dispatch of waiting) {
      if (dispatch.isOver) continue
      const mayReuse = !dispatch.outgoing.needsNewConnection
      const connection = mayReuse ? idle.take(now) : undefined
      if (connection !== undefined) dispatch.sendOn(connection)
      else if (mayReuse && soonFree-- > 0) this.waiting.push(dispatch)
      else dispatch.dial(new Connection(), this.dialer)
    }
    for (const connection of justFreed) {
      if (this.isRetired) connection.destroy()
      else idle.add(connection, now)
    }
    if (this.waiting.length > 0) this.askForTurn()
  }
}
