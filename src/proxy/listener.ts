/** A port for callers. */
import { once } from 'node:events'
import { type AddressInfo, createServer, type Server } from 'node:net'
import type { Address } from '../model/settings.ts'
import { Caller, type Requests, SWEEP_EVERY_MS } from './caller.ts'

const BACKLOG = 4096
const SOCKET_OPTIONS = { pauseOnConnect: true, noDelay: true, keepAlive: true, keepAliveInitialDelay: 60_000 }

export class Listener {
  private readonly server: Server
  private readonly callers = new Set<Caller>()
  private readonly sweeper = setInterval(() => this.sweep(), SWEEP_EVERY_MS).unref()

  constructor(requests: Requests) {
    this.server = createServer(SOCKET_OPTIONS, (accepted) => {
      const caller = new Caller(accepted, requests)
      this.callers.add(caller)
      caller.socket.on('close', () => this.callers.delete(caller))
    })
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port
  }

  /** `onFault` hears of connections that could not be accepted, as when file descriptors run out. */
  async open({ host, port }: Address, onFault: (error: Error) => void): Promise<void> {
    await once(this.server.listen({ host, port, backlog: BACKLOG }), 'listening')
    this.server.on('error', onFault)
  }

  close(): void {
    clearInterval(this.sweeper)
    this.server.close()
    for (const caller of this.callers) caller.drop()
  }

  private sweep(): void {
    for (const caller of this.callers) caller.sweep()
  }
}
