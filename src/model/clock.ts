// The global of the same name is a getter, which each call would pay for six times.
import { performance } from 'node:perf_hooks'

export interface Timer {
  cancel(): void
}

/** Time and chance, passed in so that tests can run the real lifecycle in virtual time from a seed. */
export interface Clock {
  /** Monotonic milliseconds. Every deadline uses this, so a jump of the wall clock moves none. */
  now(): number
  /** Milliseconds since the Unix epoch. */
  wall(): number
  after(delayMs: number, fire: () => void): Timer
  /** Uniform in [0, 1). */
  random(): number
}

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

class SystemTimer implements Timer {
  private readonly timeout: NodeJS.Timeout

  constructor(delayMs: number, fire: () => void) {
    this.timeout = setTimeout(fire, Math.min(Math.ceil(delayMs), LONGEST_TIMER_MS))
  }

  cancel(): void {
    clearTimeout(this.timeout)
  }
}

export const systemClock: Clock = {
  now: () => performance.now(),
  wall: Date.now,
  after: (delayMs, fire) => new SystemTimer(Math.max(delayMs, 0), fire),
  random: Math.random,
}

/** Waits for `task`, but no longer than `mostMs`. False if it is still running. */
export function atMost(clock: Clock, mostMs: number, task: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve, reject) => {
    const timer = clock.after(mostMs, () => resolve(false))
    task.finally(() => timer.cancel()).then(() => resolve(true), reject)
  })
}
