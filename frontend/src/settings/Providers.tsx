import { Button } from "../design/Button";
import { ProblemNotice } from "../design/Notice";
import { Placeholder } from "../design/Placeholder";
import type { ProviderStatus } from "../gen/host/api/apipb/models_pb";
import { client } from "../host/client";
import { AddServerButton } from "../models/AddServerButton";
import { KeyForm } from "../models/KeyForm";
import { refreshModels, useModels } from "../models/store";
import { Row, Rows } from "./Rows";
import type { Page } from "./useSettings";

export function Providers({ change }: Page) {
  const { catalog, problem } = useModels();
  if (problem) return <ProblemNotice problem={problem} />;
  if (!catalog) return <Placeholder loading>Looking for providers</Placeholder>;
  const ready = catalog.providers.filter(({ ready, stored }) => ready || stored);
  function signOut(provider: string, button: HTMLElement) {
    // The button is about to go.
    button.closest<HTMLElement>("[tabindex]")?.focus();
    change(() => client.signOut({ provider }).then(refreshModels));
  }
  return (
    <>
      <Rows
        title="Your providers"
        note={`Skep never shows a key. Servers of your own are in ${catalog.path}.`}
      >
        {ready.length === 0 && (
          <Row name="None is set up yet." about="Add a key below, or start a local server." />
        )}
        {ready.map((provider) => (
          <Row
            key={provider.name}
            name={
              <>
                {provider.title} <span className="ml-1 text-muted text-xs">{provider.endpoint}</span>
              </>
            }
            about={keyOf(provider)}
          >
            {provider.stored && (
              <Button
                look="outline"
                aria-label={`Sign out of ${provider.title}`}
                onClick={({ currentTarget }) => signOut(provider.name, currentTarget)}
              >
                Sign out
              </Button>
            )}
          </Row>
        ))}
      </Rows>
      <section className="space-y-1.5">
        <h3 className="font-medium">Add or replace a key</h3>
        <KeyForm />
      </section>
      <AddServerButton />
    </>
  );
}

function keyOf({ discovered, keySource }: ProviderStatus): string {
  if (discovered) return "Found on this machine. It takes no key.";
  return keySource ? `Key from ${keySource}` : "It has no key.";
}
