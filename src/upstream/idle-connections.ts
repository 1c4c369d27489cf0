import { LONGEST_TIMER_MS } from '../model/clock.ts'
import type { Connection } from './connection.ts'

/** Connections that fall due close together are closed in one sweep. */
const SWEEP_SLACK_MS = 50

/** The most recently used is taken first, so that spare ones reach their `idleUntil` and close. */
export class IdleConnections {
  private readonly connections: Connection[] = []
  private timer: NodeJS.Timeout | undefined
  private sweepAt = Number.POSITIVE_INFINITY

  add(connection: Connection, now: number): void {
    if (!isUsable(connection, now)) {
      connection.destroy()
      return
    }
    this.connections.push(connection)
    if (connection.idleUntil >= this.sweepAt) return
    this.sweepAt = connection.idleUntil
    clearTimeout(this.timer)
    this.timer = setTimeout(this.sweep, Math.min(this.sweepAt - now + SWEEP_SLACK_MS, LONGEST_TIMER_MS)).unref()
  }

  take(now: number): Connection | undefined {
    for (let connection = this.connections.pop(); connection !== undefined; connection = this.connections.pop()) {
      if (isUsable(connection, now)) return connection
      connection.destroy()
    }
    return undefined
  }

  closeAll(): void {
    clearTimeout(this.timer)
    for (const connection of this.connections.splice(0)) connection.destroy()
  }

  private readonly sweep = (): void => {
    const now = performance.now()
    this.sweepAt = Number.POSITIVE_INFINITY
    for (const connection of this.connections.splice(0)) this.add(connection, now)
  }
}

function isUsable({ isClosed, idleUntil }: Connection, now: number): boolean {
  return !isClosed && now < idleUntil
}
