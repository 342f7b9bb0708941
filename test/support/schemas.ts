import fs from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';

/** No field may be missing from the description, although it allows clients to meet new ones. */
const closed = (_, value) =>
  value?.type === 'object' && value.properties ? { ...value, additionalProperties: false } : value;

export const readOpenApi = (reviver) => JSON.parse(fs.readFileSync('docs/reference/openapi.json', 'utf8'), reviver);

const { components } = readOpenApi(closed);
const ajv = new Ajv2020({ strict: false, allErrors: true }).addSchema({ components }, 'api');

/** What is wrong with `json`, by a schema of the description. */
export function faultsOf(schema, json) {
  const validate = schema.$ref ? ajv.getSchema(`api${schema.$ref}`) : ajv.compile(schema);
  return validate(json)
    ? []
    : validate.errors.map(
        ({ instancePath, message, params }) => `${instancePath} ${message} ${JSON.stringify(params)}`,
      );
}
