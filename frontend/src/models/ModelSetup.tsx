import type { ListModelsResponse } from "../gen/host/api/apipb/models_pb";
import { AddServerButton } from "./AddServerButton";
import { KeyForm } from "./KeyForm";

/** The first run, with no model at all. */
export function ModelSetup({ catalog }: { catalog: ListModelsResponse }) {
  const empty = catalog.providers.filter(({ discovered }) => discovered).map(({ title }) => title);
  return (
    <div className="w-full max-w-xl">
      <h1 className="font-semibold text-xl tracking-tight">Add a model to begin</h1>
      <p className="mt-2 mb-5 text-balance text-base text-muted">
        {empty.length > 0
          ? `Skep found ${empty.join(" and ")} with no model to chat with. Get one there, or give Skep a key.`
          : "Give Skep a key, or start Ollama, llama.cpp or LM Studio: Skep notices as soon as you do."}
      </p>
      <div className="mb-3 rounded-xl border border-line bg-sunken p-3.5">
        <KeyForm />
      </div>
      <AddServerButton />
    </div>
  );
}
