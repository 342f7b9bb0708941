// The client refuses a whole answer of Metadata if one partition has no leader or one topic is gone.
import { Admin, type API, type Callback, kGetApi, type metadataV12, ResponseError } from '@platformatic/kafka';

const UNKNOWN_TOPIC = 3;

function salvage(error: Error | null): metadataV12.MetadataResponse | undefined {
  if (!(error instanceof ResponseError)) return undefined;
  const response = error['response'] as metadataV12.MetadataResponse;
  const topics = response.topics.filter(({ errorCode }) => errorCode !== UNKNOWN_TOPIC);
  return topics.every(({ errorCode }) => errorCode === 0) ? { ...response, topics } : undefined;
}

/** Its metadata leaves out a topic that does not exist, and gives a partition without a leader the leader -1. */
export class TolerantAdmin extends Admin {
  override [kGetApi]<Args extends unknown[], Response>(name: string, callback: Callback<API<Args, Response>>): void {
    super[kGetApi]<Args, Response>(name, (failure, api) => {
      if (!api || name !== 'Metadata') {
        callback(failure, api);
        return;
      }
      const tolerant = (...args: unknown[]): void => {
        const done = args.pop() as Callback<unknown>;
        const answered: Callback<unknown> = (error, response) => {
          const salvaged = salvage(error);
          done(salvaged ? null : error, salvaged ?? response);
        };
        Reflect.apply(api, undefined, [...args, answered]);
      };
      callback(null, Object.assign(tolerant, api));
    });
  }
}
