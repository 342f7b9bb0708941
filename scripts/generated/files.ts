import { grafanaDashboard } from './grafana.ts';
import { liveRoutes } from './live-routes.ts';
import { openApi } from './openapi.ts';
import { referencePages } from './reference-pages.ts';
import { settingsSchema } from './settings-schema.ts';

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** The text of every file that is made from definitions, by its path. */
export async function generatedFiles(): Promise<Record<string, string>> {
  const routes = await liveRoutes();
  return {
    ...referencePages(routes),
    'docs/reference/openapi.json': json(openApi(routes)),
    'config/wattmesh.schema.json': json(settingsSchema()),
    'config/grafana.json': json(grafanaDashboard()),
  };
}
