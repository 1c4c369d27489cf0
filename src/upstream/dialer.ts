/** Opens sockets to one origin: DNS, TCP, the corporate proxy's tunnel and TLS. A failure says which of them it was. */
import { once } from 'node:events'
import { type IncomingMessage, request } from 'node:http'
import { connect, isIP, type OnReadOpts, type Socket, type TcpNetConnectOpts } from 'node:net'
import { unescape as percentDecode } from 'node:querystring'
import { type ConnectionOptions, connect as connectTls, type SecureContext, type TLSSocket } from 'node:tls'
import type { DependencySettings } from '../model/settings.ts'
import type { Breakdown } from '../model/words.ts'
import { Resolver } from './resolver.ts'
import { TlsFiles } from './tls-files.ts'

/** Node gives up on each address but the last after 250 ms, which is less than a round trip to some continents. */
const CONNECT_OPTIONS = { autoSelectFamilyAttemptTimeout: 500 }
const KEEP_ALIVE_DELAY_MS = 30_000

const TLS_MENDS: readonly (readonly [codes: RegExp, mend: string])[] = [
  [
    /SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/,
    "If its certificate is from a private CA, set tls.ca to that CA's",
  ],
  [/ALTNAME_INVALID/, 'In url, use a name that its certificate has'],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'If that port speaks plain HTTP, start url with http://'],
]

export class DialError extends Error {
  readonly stage: Breakdown

  constructor(stage: Breakdown, message: string) {
    super(message)
    this.stage = stage
  }
}

export type DialSettings = Pick<DependencySettings, 'origin' | 'tls' | 'proxy'>

function hostOf(url: URL): string {
  return url.hostname.replace(/^\[|\]$/g, '')
}

function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === 'https:' ? 443 : 80)
}

export function describeError(error: unknown): string {
  const { code, message, reason } = error as NodeJS.ErrnoException & { reason?: string }
  // OpenSSL's message is a line of source positions; its reason is the readable part.
  return (code?.startsWith('ERR_SSL') ? reason : message) || code || 'unknown error'
}

export class Dialer {
  /** Plain HTTP goes to a proxy as an absolute URL with these headers, since proxies seldom tunnel to port 80. */
  readonly forwardingHeaders: readonly string[] | null
  private readonly target: URL
  private readonly proxy: URL | null
  private readonly proxyLogin: Record<string, string> = {}
  private readonly resolver = new Resolver()
  private readonly tlsFiles: TlsFiles
  private session: { context: unknown; ticket: Buffer } | undefined

  constructor({ origin, tls, proxy }: DialSettings) {
    this.target = new URL(origin)
    this.proxy = proxy === null ? null : new URL(proxy)
    this.tlsFiles = new TlsFiles(tls)
    if (this.proxy?.username) {
      const login = percentDecode(`${this.proxy.username}:${this.proxy.password}`)
      this.proxyLogin['Proxy-Authorization'] = `Basic ${Buffer.from(login).toString('base64')}`
    }
    const forwards = this.proxy !== null && this.target.protocol === 'http:'
    this.forwardingHeaders = forwards ? Object.entries(this.proxyLogin).flat() : null
  }

  /** Aborting `signal` destroys the socket at whatever stage it has reached. `onread` is not used inside a tunnel. */
  async dial(signal: AbortSignal, onread: OnReadOpts): Promise<Socket> {
    if (this.proxy === null) return this.open(this.target, signal, onread)
    const forwards = this.forwardingHeaders !== null
    const socket = await this.open(this.proxy, signal, forwards ? onread : undefined).catch((error: unknown) => {
      throw new DialError('proxy', `the proxy ${this.proxy?.host} cannot be reached: ${describeError(error)}`)
    })
    if (forwards) return socket
    await this.tunnel(socket)
    const context = await this.context(socket)
    return handshake(this.startTls(this.target, context, { socket }))
  }

  private async open(url: URL, signal: AbortSignal, onread: OnReadOpts | undefined): Promise<Socket> {
    const { lookup } = this.resolver
    const options: TcpNetConnectOpts = {
      ...CONNECT_OPTIONS,
      host: hostOf(url),
      port: portOf(url),
      lookup,
      signal,
      onread,
    }
    const context = url.protocol === 'https:' ? await this.context(null) : null
    const socket = context === null ? connect(options) : this.startTls(url, context, options)
    // Between stages nobody else listens, and the next stage finds the socket destroyed.
    socket
      .setNoDelay()
      .setKeepAlive(true, KEEP_ALIVE_DELAY_MS)
      .on('error', () => {})
    await once(socket, 'connect').catch((error: NodeJS.ErrnoException) => {
      throw new DialError(error.syscall === 'getaddrinfo' ? 'dns' : 'connect', describeError(error))
    })
    return context === null ? socket : handshake(socket as TLSSocket)
  }

  private async tunnel(socket: Socket): Promise<void> {
    const path = `${this.target.hostname}:${portOf(this.target)}`
    const headers = { Host: path, Connection: 'keep-alive', ...this.proxyLogin }
    const asking = request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end()
    const [answer] = (await once(asking, 'connect').catch((error: unknown) => {
      throw new DialError('proxy', `the proxy ${this.proxy?.host} broke off: ${describeError(error)}`)
    })) as [IncomingMessage]
    if (answer.statusCode !== undefined && answer.statusCode < 300) return
    socket.destroy()
    throw new DialError('proxy', `the proxy ${this.proxy?.host} refused the tunnel with ${answer.statusCode}`)
  }

  /** `tunnel` is the socket that waits for it, if one does. */
  private async context(tunnel: Socket | null): Promise<SecureContext> {
    try {
      const context = await this.tlsFiles.context()
      if (tunnel?.destroyed) throw new Error('the connection closed before the handshake')
      return context
    } catch (error) {
      tunnel?.destroy()
      throw new DialError('tls', describeError(error))
    }
  }

  private startTls(url: URL, context: SecureContext, options: ConnectionOptions): TLSSocket {
    const host = hostOf(url)
    const isTarget = url === this.target
    const socket = connectTls({
      ...options,
      host,
      servername: isIP(host) ? undefined : host,
      secureContext: context,
      ALPNProtocols: ['http/1.1'],
      // A resumed session would keep the identity of a certificate that has since been rotated.
      session: isTarget && this.session?.context === context ? this.session.ticket : undefined,
    })
    // After the handshake Node reports an alert but leaves the socket open, and the close that follows hides it.
    socket.on('error', (error) => socket.destroy(error))
    if (isTarget) socket.on('session', (ticket) => this.remember(context, ticket))
    return socket
  }

  private remember(context: unknown, ticket: Buffer): void {
    this.session = { context, ticket }
  }
}

async function handshake(socket: TLSSocket): Promise<TLSSocket> {
  await once(socket, 'secureConnect').catch((error: NodeJS.ErrnoException) => {
    const mend = TLS_MENDS.find(([codes]) => codes.test(error.code ?? ''))?.[1]
    throw new DialError('tls', mend ? `${describeError(error)}. ${mend}` : describeError(error))
  })
  return socket
}
