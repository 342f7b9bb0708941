import * as z from 'zod';
import { configSchema } from '../../node/config/schema.ts';

/** In the draft that editors know best. */
export function settingsSchema(): z.core.JSONSchema.JSONSchema {
  const schema = z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any', target: 'draft-7' });
  // The name's default is that of the machine which runs this.
  Reflect.deleteProperty(schema.properties?.name as object, 'default');
  return { title: 'wattmesh agent configuration', ...schema };
}
