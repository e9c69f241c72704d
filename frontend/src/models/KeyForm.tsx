import { useEffect, useRef, useState } from "react";
import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import { Select } from "../design/Select";
import type { ProviderStatus } from "../gen/host/api/apipb/models_pb";
import { client } from "../host/client";
import { useAction } from "../host/useAction";
import { SignIn } from "./SignIn";
import { refreshModels, useModels } from "./store";

/** Takes a key for a provider, or signs in to it. */
export function KeyForm({ suggested, onDone }: { suggested?: string; onDone?: () => void }) {
  const providers =
    useModels(({ catalog }) => catalog?.providers)?.filter(({ discovered }) => !discovered) ?? [];
  const [chosen, choose] = useState(suggested ?? "");
  const [key, setKey] = useState("");
  const { act, busy, problem, dismiss } = useAction();
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (suggested) field.current?.focus();
  }, [suggested]);

  // None is chosen for the user, or one vendor's key might go to another.
  const provider = providers.find(({ name }) => name === chosen);
  const signIns = (provider ? [provider] : providers).filter(({ signIn }) => signIn);

  async function finish() {
    setKey("");
    await refreshModels();
    onDone?.();
  }

  return (
    <div className="space-y-2.5 pt-px text-left">
      <form
        className="flex gap-1.5"
        onSubmit={(event) => {
          event.preventDefault();
          act(() => client.setKey({ provider: chosen, key }).then(finish));
        }}
      >
        <Select
          aria-label="Provider"
          value={chosen}
          onChange={(event) => {
            choose(event.target.value);
            dismiss();
          }}
        >
          <option value="" disabled>
            Choose a provider
          </option>
          {providers.map(({ name, title }) => (
            <option key={name} value={name}>
              {title}
            </option>
          ))}
        </Select>
        <input
          ref={field}
          type="password"
          aria-label="API key"
          placeholder="Paste its API key"
          autoComplete="off"
          value={key}
          onChange={(event) => setKey(event.target.value)}
          className="h-7 min-w-0 flex-1 rounded-lg border border-edge bg-raised px-2.5 placeholder:text-muted"
        />
        <Button type="submit" look="primary" className="shrink-0" disabled={busy || !provider || !key.trim()}>
          Save key
        </Button>
      </form>
      <p className="wrap-anywhere text-muted text-xs">{whereKeysGo(provider)}</p>
      {problem && <ProblemNotice problem={problem} />}
      {signIns.map((one) => (
        <SignIn
          key={one.name}
          title={one.title}
          begin={(options) => client.signIn({ provider: one.name }, options)}
          wait={client.awaitSignIn}
          onDone={finish}
        />
      ))}
    </div>
  );
}

function whereKeysGo(provider: ProviderStatus | undefined): string {
  const { endpoint, keySource } = provider ?? {};
  return [
    "Skep keeps it in your keyring, or else in a file that only you can read.",
    endpoint && `It is sent to ${endpoint}.`,
    keySource && `It takes the place of the key from ${keySource}.`,
  ]
    .filter(Boolean)
    .join(" ");
}
