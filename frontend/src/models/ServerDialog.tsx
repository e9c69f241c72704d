import type { ComponentProps } from "react";
import { useState } from "react";
import { FormDialog } from "../design/FormDialog";
import { Select } from "../design/Select";
import { client } from "../host/client";
import { refreshModels, useModels } from "./store";

const apis = {
  "openai-completions": "OpenAI Chat Completions",
  "openai-responses": "OpenAI Responses",
  "anthropic-messages": "Anthropic Messages",
  "google-generative-ai": "Google Gemini",
};

/** Adds a server that Skep neither knows nor has found, such as vLLM or a proxy. */
export default function ServerDialog({ onClose }: { onClose: () => void }) {
  const path = useModels(({ catalog }) => catalog?.path);
  const [form, setForm] = useState({
    name: "",
    api: "openai-completions",
    baseUrl: "",
    model: "",
    window: "",
    key: "",
  });
  const field = (
    label: string,
    name: keyof typeof form,
    rest: ComponentProps<"input"> & { "data-autofocus"?: true },
  ) => (
    <label className="block space-y-1">
      <span className="block text-muted">{label}</span>
      <input
        value={form[name]}
        onChange={(event) => setForm({ ...form, [name]: event.target.value })}
        autoComplete="off"
        spellCheck={false}
        className="field"
        {...rest}
      />
    </label>
  );
  const add = () => client.addServer({ ...form, contextWindow: Number(form.window) }).then(refreshModels);
  return (
    <FormDialog title="Add a server" verb="Add" className="w-xl" onSubmit={add} onClose={onClose}>
      <div className="grid grid-cols-2 gap-3">
        {field("Address", "baseUrl", {
          type: "url",
          required: true,
          placeholder: "http://127.0.0.1:8000/v1",
          "data-autofocus": true,
        })}
        {field("A name for it", "name", { required: true, placeholder: "vllm" })}
        {field("Model", "model", { required: true, placeholder: "As the server names it" })}
        {field("Context window", "window", {
          type: "number",
          min: 1000,
          max: 1e8,
          placeholder: "Tokens, if you know",
        })}
        {field("API key", "key", { type: "password", placeholder: "If it needs one" })}
        <div className="flex flex-col items-start gap-2">
          <span className="block text-muted">API</span>
          <Select
            aria-label="API"
            value={form.api}
            onChange={(event) => setForm({ ...form, api: event.target.value })}
          >
            {Object.entries(apis).map(([api, title]) => (
              <option key={api} value={api}>
                {title}
              </option>
            ))}
          </Select>
        </div>
      </div>
      <p className="wrap-anywhere text-muted text-xs">
        All but the key goes in {path}, where you can add more models, prices and headers.
      </p>
    </FormDialog>
  );
}
