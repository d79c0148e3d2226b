import { expect, type Locator, type Page } from "@playwright/test";

/** What a user does on the canvas. */
export class Canvas {
  readonly surface: Locator;
  readonly inspector: Locator;
  readonly dialog: Locator;

  constructor(readonly page: Page) {
    this.surface = page.locator(".react-flow__pane");
    this.inspector = page.getByRole("complementary", { name: "Inspector" });
    this.dialog = page.getByRole("dialog").last();
  }

  box(name: string): Locator {
    return this.page.locator(".react-flow__node").and(this.page.getByLabel(name, { exact: true }));
  }

  tag(text: string): Locator {
    return this.page.locator(".tag", { hasText: text });
  }

  async drop(name: string, x: number, y: number): Promise<void> {
    await this.page.getByLabel("Search the palette").fill(name);
    await this.page
      .getByLabel("Palette", { exact: true })
      .getByRole("button", { name, exact: true })
      .dragTo(this.surface, { targetPosition: { x, y } });
  }

  async connect(from: string, to: string, ...relationships: string[]): Promise<void> {
    await this.box(from).hover();
    await this.box(from).getByTitle("Drag to connect").hover();
    await this.page.mouse.down();
    await this.box(to).hover({ position: { x: 30, y: 20 } });
    await this.box(to).hover();
    await this.page.mouse.up();
    for (const name of relationships) await this.dialog.getByRole("checkbox", { name: new RegExp(`^${name}\\b`) }).check();
    if (relationships.length > 0) await this.dialog.getByRole("button", { name: "Connect" }).click();
  }

  async tab(name: string): Promise<void> {
    await this.inspector.getByRole("tab", { name }).click();
  }

  async apply(): Promise<void> {
    await this.page.getByRole("button", { name: "Apply", exact: true }).click();
    await expect(this.page.getByRole("button", { name: "Applied" })).toBeVisible();
  }

  async command(name: "Start" | "Stop"): Promise<void> {
    await this.page.getByRole("group", { name: "The whole flow" }).getByRole("button", { name }).click();
  }

  async send(port: string, content: string): Promise<void> {
    await this.box(port).click();
    await this.inspector.getByLabel("Content to send").fill(content);
    await this.inspector.getByRole("button", { name: "Send", exact: true }).click();
    await expect(this.page.getByRole("status")).toContainText("Sent");
  }
}
