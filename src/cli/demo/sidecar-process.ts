/** The real `outrigger serve`, on a copy of config/demo.yaml in a folder that goes when it does. */

import { type ChildProcess, execFile, fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { Files } from '../../config/read/files.ts'
import { substitute } from '../../config/read/variables.ts'
import { packageFile } from '../../model/package-file.ts'

export const BIN = fileURLToPath(packageFile('dist/cli/outrigger.cjs'))
const CONFIG = packageFile('config/demo.yaml')
const TETHER = packageFile('dist/cli/tether.js')

export interface LogLine {
  readonly msg: string
  readonly dependency?: string
  readonly to?: string
  readonly faults?: string
}

export class SidecarProcess {
  readonly file: string
  readonly ready: Promise<void>
  readonly exited: Promise<unknown>
  onLog: (line: LogLine) => void = () => {}
  private readonly folder = mkdtempSync(join(tmpdir(), 'outrigger-demo-'))
  private readonly child: ChildProcess
  private lastCommand: ChildProcess | undefined

  /** The variables are written into the copy, so that commands in another shell find this sidecar. */
  constructor(variables: Readonly<Record<string, string>>) {
    const source = readFileSync(CONFIG, 'utf8').replace(/^# yaml-language-server.*\r?\n/, '')
    this.file = join(this.folder, 'outrigger.yaml')
    writeFileSync(this.file, substitute(source, { ...variables, DEMO_DATA_DIR: 'data' }, new Files(this.folder)).text)
    this.child = fork(BIN, ['serve', '-c', this.file], {
      execArgv: ['--import', TETHER.href],
      env: { ...process.env, DEMO_FOLDER: this.folder },
      stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
    })
    this.exited = once(this.child, 'exit')
    this.ready = new Promise((resolve) => {
      createInterface(this.child.stdout as Readable).on('line', (text) => {
        const line: LogLine = JSON.parse(text)
        if (line.msg === 'ready') resolve()
        this.onLog(line)
      })
    })
  }

  /** What a command prints, whether or not its check passes. */
  command(args: readonly string[]): Promise<string> {
    return new Promise((resolve) => {
      const env = { ...process.env, OUTRIGGER_CONFIG: this.file }
      this.lastCommand = execFile(process.execPath, [BIN, ...args], { env }, (_error, out, err) =>
        resolve((out + err).trimEnd()),
      )
    })
  }

  /** Its store is thrown away, so there is nothing to drain. */
  async stop(): Promise<void> {
    this.lastCommand?.kill('SIGKILL')
    this.child.kill('SIGKILL')
    await this.exited
    rmSync(this.folder, { recursive: true, force: true })
  }
}
