/** The admin listener: metrics and health for anyone, and the API for those who have the token. */

import { Readable } from 'node:stream'
import { type FastifyInstance, type FastifyPluginAsync, fastify } from 'fastify'
import type { Registry } from 'prom-client'
import { exposition } from '../observe/exposition.ts'
import { StoreError } from '../store/store-error.ts'
import { addDashboard } from './dashboard-files.ts'
import { validatorOf } from './schemas.ts'
import { carriesToken } from './token.ts'

export interface AdminParts {
  readonly registry: Registry
  /** Never depends on a dependency or on the store. */
  readonly isReady: () => boolean
  /** Null lets nobody in. */
  readonly token: string | null
  /** Served under `/api`, behind the token. */
  readonly api: readonly FastifyPluginAsync[]
}

const NO_SUCH_PATH =
  'This is admin.listen, which serves /metrics, /healthz, /readyz, /api and the dashboard. Calls to a dependency go to listen.'

export function createAdmin({ registry, isReady, token, api }: AdminParts): FastifyInstance {
  const admin = fastify({ forceCloseConnections: true, requestTimeout: 60_000 }).setValidatorCompiler(validatorOf)
  admin.get('/healthz', async () => ({ status: 'ok' }))
  admin.get('/readyz', async (_request, reply) =>
    isReady() ? { status: 'ready' } : reply.code(503).send({ status: 'stopping' }),
  )
  admin.get('/metrics', async (_request, reply) =>
    reply.type(registry.contentType).send(Readable.from(exposition(registry), { objectMode: false })),
  )
  addDashboard(admin)
  admin.setNotFoundHandler((_request, reply) => reply.code(404).send({ message: NO_SUCH_PATH }))
  admin.register(
    async (guarded) => {
      guarded.addHook('onRequest', async (request, reply) => {
        reply.header('Cache-Control', 'no-store')
        if (carriesToken(request.headers.authorization, token)) return
        const message = 'The admin API needs the header "Authorization: Bearer <token>" (admin.token).'
        return reply.code(401).header('WWW-Authenticate', 'Bearer').send({ message })
      })
      guarded.addHook('onError', async (_request, _reply, error) => {
        if (error instanceof StoreError) Object.assign(error, { statusCode: 503 })
      })
      guarded.setNotFoundHandler((_request, reply) => reply.code(404).send({ message: 'The API has no such path.' }))
      for (const plugin of api) guarded.register(plugin)
    },
    { prefix: '/api' },
  )
  return admin
}
