import { MeshReplica, type ReplicaParts } from './mesh-replica.ts';
import { openStore } from './store.ts';

/** After the mesh is created and before it starts. It holds the lock on `dataDir` until `stop`. */
export async function openReplica<State, Command>(
  options: ReplicaParts<State, Command> & { readonly dataDir: string },
): Promise<MeshReplica<State, Command>> {
  const { store, stored } = await openStore(options.dataDir, options.mesh.self.id, options.log);
  return new MeshReplica(options, store, stored);
}
