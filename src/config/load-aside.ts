/** Loads a config while calls are being served. A large file takes up to a second, which must not hold them up. */

import { once } from 'node:events'
import { stat } from 'node:fs/promises'
import { deserialize } from 'node:v8'
import { Worker } from 'node:worker_threads'
import { packageFile } from '../model/package-file.ts'
import type { Config } from '../model/settings.ts'
import { loadConfig } from './load.ts'

/** Below this, loading takes far less time than starting a thread. */
const LARGE_BYTES = 32 * 1024

/** Rejects with an error whose message lists every fault. */
export async function loadConfigAside(file: string): Promise<Config> {
  const found = await stat(file).catch(() => null)
  if (found === null || found.size < LARGE_BYTES) return loadConfig(file)
  const worker = new Worker(packageFile('dist/config/load-worker.js'), { workerData: file, execArgv: [] })
  const [bytes] = (await once(worker, 'message')) as [Uint8Array]
  return deserialize(bytes)
}
