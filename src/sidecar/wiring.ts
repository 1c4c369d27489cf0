import type { FastifyPluginAsync } from 'fastify'
import type { Registry } from 'prom-client'
import type { Roster } from '../call/roster.ts'
import type { World } from '../call/world.ts'
import type { Log } from '../observe/log.ts'
import type { Store } from '../store/store.ts'
import type { Reloader } from './reloader.ts'

/** What a part of the sidecar is started with, and where it plugs in. */
export interface Wiring {
  readonly world: World
  readonly log: Log
  /** The present one; a reload replaces it. */
  readonly roster: () => Roster
  readonly reloader: Reloader
  readonly store: Store
  readonly registry: Registry
  /** Served under `/api` on the admin listener, behind the token. */
  readonly api: FastifyPluginAsync[]
  /** Run side by side once callers have gone, and before the store closes. */
  readonly stops: (() => unknown)[]
}
