import { Ajv, type ValidateFunction } from 'ajv'

export const NAME = { type: 'string', minLength: 1, maxLength: 200, pattern: '^[^\\u0000]*$' }
export const TIME = { type: 'integer', minimum: 0, maximum: 9e12 }
export const FLAG = { type: 'boolean', default: false }

/** An unknown key is refused, not dropped: a mistyped one must not widen a discard or a kill switch. */
export function shape(properties: Record<string, object>, required: string[] = []): object {
  return { type: 'object', properties, required, propertyNames: { enum: Object.keys(properties) } }
}

const ajv = new Ajv({ coerceTypes: 'array', useDefaults: true, meta: false, validateSchema: false })

/** Compiles the schema when a request first needs it. Compiling all of them would be a tenth of the time to start. */
export function validatorOf({ schema }: { schema: object }): (data: unknown) => boolean {
  let compiled: ValidateFunction | undefined
  const validate = (data: unknown): boolean => {
    compiled ??= ajv.compile(schema)
    const isValid = compiled(data)
    Object.assign(validate, { errors: compiled.errors })
    return isValid
  }
  return validate
}
