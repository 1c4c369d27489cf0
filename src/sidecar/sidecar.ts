/** The only wiring: what is made at the start, what a reload replaces, and the order in which things stop. */

import type { AddressInfo } from 'node:net'
import type { FastifyPluginAsync } from 'fastify'
import { createAdmin } from '../admin/server.ts'
import { loadAdminToken } from '../admin/token.ts'
import { Roster } from '../call/roster.ts'
import type { Fault } from '../config/config-error.ts'
import type { Config } from '../model/settings.ts'
import { messageStatus } from '../proxy/message-status.ts'
import { CallerProxy } from '../proxy/proxy.ts'
import { Store } from '../store/store.ts'
import { drain } from './drain.ts'
import { startHistory } from './history.ts'
import { listening } from './listening.ts'
import { loadSwitches, startOperations } from './operations.ts'
import { startPersist } from './persist.ts'
import { startProbes } from './probes.ts'
import { startQueue } from './queue.ts'
import { createRegistry } from './registry.ts'
import { Reloader } from './reloader.ts'
import type { Wiring } from './wiring.ts'
import { realWorld } from './world.ts'

export interface Sidecar {
  reload(): Promise<void>
  /** With `waitsForQuiet`, it goes on serving until the application, itself draining, has gone quiet. */
  stop(waitsForQuiet: boolean): Promise<void>
}

export async function startSidecar(config: Config, warnings: readonly Fault[]): Promise<Sidecar> {
  const world = realWorld(config.log.level)
  const { clock } = world
  const { log } = world.observer
  const reloader = new Reloader(new Roster(config, world))
  const roster = (): Roster => reloader.roster
  const store = new Store(config, {
    clock,
    onFault: (fault) =>
      fault ? log.error({ problem: fault.problem }, fault.message) : log.info('the store works again'),
  })
  const api: FastifyPluginAsync[] = []
  const stops: Wiring['stops'] = []
  const registry = createRegistry(reloader)
  const wiring: Wiring = { world, log, roster, reloader, store, registry, api, stops }

  const restoring = startPersist(wiring)
  const switchboard = await loadSwitches(wiring)
  const queue = startQueue(wiring)
  const operations = startOperations(wiring, switchboard, queue)
  startHistory(wiring, operations, startProbes(wiring, operations, queue.courier))

  let isReady = true
  const { token, problem } = await loadAdminToken(config)
  if (problem !== null) log.warn(problem)
  const admin = createAdmin({ registry, token, api, isReady: () => isReady })
  const proxy = new CallerProxy({ roster, queueWrite: queue.write, readOwn: (path) => messageStatus(store, path) })
  // With a file there is history to keep, so the store will be used.
  if (config.file !== null) await Store.loadCode()

  const listen = await listening('listen', config.listen, () => proxy.listen(config.listen, null))
  const ownPorts: Record<string, string> = {}
  for (const { name, listen: address } of config.dependencies) {
    if (address) ownPorts[name] = await listening(`${name}'s listen`, address, () => proxy.listen(address, name))
  }
  await restoring
  const adminListen = await listening('admin.listen', config.admin.listen, async () => {
    await admin.listen({ ...config.admin.listen })
    return (admin.server.address() as AddressInfo).port
  })
  reloader.watch()
  const dependencies = Object.fromEntries(
    config.dependencies.map(({ name }) => [name, ownPorts[name] ?? `${listen}/${name}`]),
  )
  log.info({ listen, admin: adminListen, dependencies, config: config.hash }, 'ready')
  for (const { place, message } of warnings) log.warn({ place }, message)

  return {
    reload: () => reloader.reload(),
    async stop(waitsForQuiet) {
      const { quietMs, graceMs } = roster().config.shutdown
      isReady = false
      reloader.stop()
      queue.windDown()
      log.info({ inFlight: proxy.visits.size }, 'stopping')
      const cut = await drain(proxy, waitsForQuiet ? quietMs : 0, graceMs, clock)
      proxy.close()
      await Promise.all(stops.map((stop) => stop()))
      await Promise.all([store.close(), admin.close()])
      log.info({ cut }, 'stopped')
    },
  }
}
