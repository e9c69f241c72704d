import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "./rig/browser";
import { askingServer } from "./rig/mcp";

test("a server's form is answered with text, a number, a yes and a choice", async ({ app, page, world }) => {
  app.callsMayFail = true;
  const hives = askingServer(world, {
    type: "object",
    required: ["keeper", "frames"],
    properties: {
      keeper: { type: "string", title: "Keeper" },
      frames: { type: "integer", title: "Frames", description: "How many the hive holds." },
      weight: { type: "number", title: "Weight", default: 12.5 },
      painted: { type: "boolean", title: "Painted" },
      kind: { type: "string", title: "Kind", enum: ["s", "w"], enumNames: ["Skep", "Warré"] },
    },
  });
  writeFileSync(join(world.env.SKEP_HOME, "mcp.json"), JSON.stringify({ mcpServers: { hives } }));
  const content = { frames: 8, keeper: "Zoë", kind: "w", painted: true, weight: 12.5 };
  await world.script(
    { calls: [{ name: "mcp__hives__define", args: { word: "hive" } }] },
    { expect: JSON.stringify({ action: "accept", content }), text: "Ordered." },
  );
  await app.open();
  await app.send("Order a hive.");

  const form = page.getByRole("form", { name: "The MCP server hives asks" });
  await expect(form).toContainText("Your answer goes to the server");
  await form.getByLabel("Keeper").fill("Zoë");
  await form.getByLabel("Frames").fill("eight");
  await form.getByLabel("Kind").selectOption("Warré");
  await form.getByLabel("Painted").press("Space");
  await form.getByLabel("Frames").press("Enter");
  await expect(form.getByRole("alert")).toContainText("Frames");
  await app.review("mcp-form");
  await form.getByLabel("Frames").fill("8");
  await form.getByRole("button", { name: "Answer" }).click();
  await app.finished("Ordered.");
  await expect(form).toBeHidden();
});
