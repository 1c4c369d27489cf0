/** `outrigger init`: writes a starter config, and never over a file that is there. */

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { packageFile } from '../model/package-file.ts'
import { CommandError } from './command-error.ts'
import { print } from './output.ts'

const STARTER = packageFile('config/starter.yaml')

export function init({ config: file }: { config: string }): void {
  const starter = readFileSync(STARTER)
  try {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, starter, { flag: 'wx' })
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException
    const cause =
      code === 'EEXIST' && syscall === 'open'
        ? 'is already there, and was left as it is'
        : `cannot be written (${code})`
    throw new CommandError(`${file} ${cause}. Name another file with -c.`)
  }
  const flag = file === 'outrigger.yaml' ? '' : ` -c ${file}`
  print(`Wrote ${file}. Put the APIs that your application calls in it, then:`)
  print(`  outrigger check${flag}   shows what callers will get in an outage`)
  print(`  outrigger serve${flag}   runs the sidecar`)
}
