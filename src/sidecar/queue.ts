/** The queue's parts, joined up. None of them opens the store unless a route queues or there is a store already. */

import type { Registry } from 'prom-client'
import { LocalQueueAdmin } from '../admin/queue/queue-admin.ts'
import { addQueueRoutes } from '../admin/queue/routes.ts'
import type { QueueWrite } from '../call/lifecycle.ts'
import { queueWrite } from '../call/queued/write.ts'
import type { Roster } from '../call/roster.ts'
import type { World } from '../call/world.ts'
import { Courier } from '../jobs/courier/courier.ts'
import type { Log } from '../observe/log.ts'
import { addFamily } from '../observe/metric-family.ts'
import { Backlog } from '../queue/backlog.ts'
import type { Ledger } from '../queue/ledger.ts'
import { Queue } from '../queue/queue.ts'
import type { Store } from '../store/store.ts'
import { StoreError } from '../store/store-error.ts'
import type { Wiring } from './wiring.ts'

/** Kept back from the grace period, for the store to take what came of the last attempts. */
const LAST_REPORTS_MS = 500
/** At shutdown, how long a failing store has to come back. */
const FAILING_STORE_MS = 2000

export function startQueue({ store, world, roster, registry, api, stops }: Wiring): QueueService {
  const service = new QueueService(store, world, roster)
  service.addMetrics(registry)
  api.push(async (app) => addQueueRoutes(app, service.admin))
  stops.push(() => service.close())
  service.courier.start()
  return service
}

export class QueueService {
  readonly courier: Courier
  readonly admin: LocalQueueAdmin
  readonly write: QueueWrite = (call, tryLive) => queueWrite(this.queue, call, tryLive)
  private readonly queue: Queue
  private readonly backlog: Backlog
  private readonly roster: () => Roster
  private readonly log: Log
  private stopping: { readonly by: number; readonly courier: Promise<void> } | undefined

  constructor(store: Store, { clock, observer }: World, roster: () => Roster) {
    const { log } = observer
    const queue = new Queue(store, clock)
    // The store tells of its own faults, once each.
    const onError = (error: unknown): void => {
      if (!(error instanceof StoreError)) log.error({ err: error }, 'courier failed')
    }
    this.queue = queue
    this.roster = roster
    this.log = log
    this.backlog = new Backlog(clock)
    this.courier = new Courier({ queue, clock, roster, onError }, this.backlog)
    this.admin = new LocalQueueAdmin({ queue, log, courier: this.courier, config: () => roster().config })
    queue.commitListeners.push((ledger) => {
      this.backlog.committed(ledger)
      logEndings(log, ledger)
    })
    observer.breakerListeners.push(({ dependency, to }) => {
      if (to === 'closed') this.courier.tryAgain(dependency)
    })
  }

  addMetrics(registry: Registry): void {
    const { store } = this.queue
    this.backlog.addMetrics(registry, () => this.roster().config)
    addFamily(registry, 'outrigger_store_up', 'gauge', '1 while the store takes writes. Absent if none is used.', () =>
      store.exists() ? [{ labels: {}, value: Number(store.fault === null) }] : [],
    )
  }

  /** Begins no more deliveries. Writes are still accepted, and the grace period runs from here. */
  windDown(): NonNullable<QueueService['stopping']> {
    const { config, world } = this.roster()
    const { graceMs } = config.shutdown
    this.stopping ??= { by: world.clock.now() + graceMs, courier: this.courier.stop(graceMs - LAST_REPORTS_MS) }
    return this.stopping
  }

  /** Call once no caller is left, and before the store is closed. */
  async close(): Promise<void> {
    const { by, courier } = this.windDown()
    await courier
    const leftMs = Math.max(by - this.roster().world.clock.now(), LAST_REPORTS_MS)
    await this.queue.close(this.queue.store.fault ? Math.min(leftMs, FAILING_STORE_MS) : leftMs)
    const { store, dataDir } = this.roster().config
    const next =
      store.url === null
        ? `They stay in ${dataDir}. Start Outrigger on it again, or run "outrigger queue drain".`
        : 'Any replica on the same store delivers them.'
    for (const dependency of this.backlog.dependencies()) {
      const pending = this.backlog.count(dependency, 'pending')
      const inDoubt = this.backlog.count(dependency, 'in_doubt')
      if (pending > 0) this.log.warn({ dependency, pending, inDoubt, next }, 'messages still pending')
    }
  }
}

/** One line for each kind of ending in a commit, since a whole backlog can expire at once. */
function logEndings(log: Log, { dependency, changes }: Ledger): void {
  const kinds = new Map<string, { dependency: string; id: string; count: number }>()
  for (const [before, after] of changes) {
    if (before?.state !== 'pending' || (after?.state !== 'dead' && after?.state !== 'in_doubt')) continue
    const { id, route, state, reason } = after
    const kind = `${route} ${state} ${reason}`
    const line = kinds.get(kind) ?? { dependency, route, state, reason, id, count: 0 }
    line.count++
    kinds.set(kind, line)
  }
  for (const line of kinds.values()) log.warn(line, 'message not delivered')
}
