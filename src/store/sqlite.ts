import { Worker } from 'node:worker_threads'
import { type QueryResult, SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler, sql } from 'kysely'
import { packageFile } from '../model/package-file.ts'
import type { Engine, StoreConnection } from './engine.ts'
import type { SqliteFailure, SqliteReply, SqliteRequest } from './sqlite-worker.ts'
import { StoreError } from './store-error.ts'

const WORKER = packageFile('dist/store/sqlite-worker.js')

const FAULT_OF_THE_SQL = /^SQLITE_(ERROR|CONSTRAINT|MISMATCH|RANGE|TOOBIG)/
/** These stop a commit before its last frame is in the log. */
const NOT_COMMITTED = /^SQLITE_(FULL|BUSY|READONLY|CANTOPEN|IOERR_WRITE)/

/** One connection, in a thread of its own, lent to one user at a time. */
export class SqliteEngine implements Engine {
  readonly name: string
  readonly dialect: Engine['dialect'] = {
    createAdapter: () => new SqliteAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  }
  readonly now = sql<number>`cast(round(unixepoch('subsec') * 1000) as integer)`
  readonly types = { bytes: sql`blob`, key: sql`text` }
  readonly begin = 'begin immediate'
  readonly beginMigration = this.begin

  private worker: Worker | undefined
  private readonly awaited: ((reply: SqliteReply) => void)[] = []
  private lastUser: Promise<void> = Promise.resolve()

  constructor(file: string) {
    this.name = file
  }

  async open(): Promise<void> {
    const { release } = await this.connect()
    await this.ask('open').finally(() => release(false))
  }

  async connect(): Promise<StoreConnection> {
    const previous = this.lastUser
    let letNextIn: () => void
    this.lastUser = new Promise((resolve) => {
      letNextIn = resolve
    })
    await previous
    return {
      query: (sql, parameters) => this.ask({ sql, parameters }),
      commit: () => this.ask({ sql: 'commit', parameters: [] }),
      release: (abandon) => {
        if (abandon && this.worker) void this.send('abandon')
        letNextIn()
      },
    }
  }

  async close(): Promise<void> {
    if (!this.worker) return
    await this.send('close')
    await this.worker?.terminate()
  }

  private async ask(request: SqliteRequest): Promise<QueryResult<unknown>> {
    const reply = await this.send(request)
    if ('message' in reply) throw this.errorOf(reply, request)
    if ('changes' in reply) return { rows: [], numAffectedRows: BigInt(reply.changes) }
    return { rows: reply.rows.map((values) => rowOf(reply.columns, values)) }
  }

  private send(request: SqliteRequest): Promise<SqliteReply> {
    this.worker ??= this.startWorker()
    this.worker.postMessage(request)
    return new Promise((resolve) => this.awaited.push(resolve))
  }

  private startWorker(): Worker {
    let message = 'its thread stopped'
    const resourceLimits = { maxYoungGenerationSizeMb: 4 }
    const worker = new Worker(WORKER, { workerData: this.name, execArgv: [], resourceLimits })
    worker.on('message', (reply: SqliteReply) => this.awaited.shift()?.(reply))
    worker.on('error', (error) => {
      message = error.message
    })
    worker.on('exit', () => {
      this.worker = undefined
      for (const answer of this.awaited.splice(0)) answer({ code: 'THREAD', message })
    })
    return worker
  }

  private errorOf({ code, message }: SqliteFailure, request: SqliteRequest): Error {
    if (request !== 'open' && (code === undefined || FAULT_OF_THE_SQL.test(code))) return new Error(message)
    const store = `The store at ${this.name}`
    if (code === 'NO_BINDING') {
      const cure =
        'Run "npm rebuild better-sqlite3" where Outrigger is installed, with install scripts allowed, and restart. Or set store.url to use PostgreSQL.'
      return new StoreError('unavailable', `${store} needs SQLite's binding, which did not load (${message}). ${cure}`)
    }
    if (code === 'SQLITE_FULL' || code === 'ENOSPC') {
      return new StoreError('full', `${store} is full. Free some space on its disk.`)
    }
    if (code?.startsWith('SQLITE_BUSY')) {
      return new StoreError('locked', `${store} is locked by another program. End that program's transaction.`)
    }
    const inCommit = typeof request === 'object' && request.sql === 'commit'
    return new StoreError(
      'unavailable',
      `${store} cannot be used (${message}). Check that dataDir is writable and that its disk has room.`,
      inCommit && !NOT_COMMITTED.test(code ?? ''),
    )
  }
}

function rowOf(columns: readonly string[], values: readonly unknown[]): Record<string, unknown> {
  const row: Record<string, unknown> = {}
  for (let i = 0; i < columns.length; i++) {
    const value = values[i]
    row[columns[i] as string] =
      value instanceof Uint8Array ? Buffer.from(value.buffer, value.byteOffset, value.byteLength) : value
  }
  return row
}
