/** Tests that start real processes run the bundle, so it must match the source. */
export async function setup() {
  await import('../../scripts/build.js');
}
