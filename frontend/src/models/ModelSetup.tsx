import { Snippet } from "../design/Snippet";
import type { ListModelsResponse } from "../gen/host/api/apipb/api_pb";

export function ModelSetup({ catalog }: { catalog: ListModelsResponse }) {
  return (
    <div className="w-full max-w-xl">
      <h1 className="font-semibold text-xl tracking-tight">Add a model to begin</h1>
      <p className="mt-2 mb-5 text-base text-muted">
        Save this file with your server's address and model. Skep notices as soon as you do.
      </p>
      <Snippet caption={catalog.path} text={catalog.example.trimEnd()} />
    </div>
  );
}
