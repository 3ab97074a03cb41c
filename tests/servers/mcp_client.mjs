// Lists the tools, looks an order up, and cancels it three times: the answers are a no, an empty form and a yes.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, command, ...args] = JSON.parse(process.env.TARGET);
const transport = command.startsWith("http")
  ? new StreamableHTTPClientTransport(new URL(command))
  : new StdioClientTransport({ command, args, env: process.env });
const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } };
const client = new Client({ name: "test", version: "1" }, options);
const answers = [{ action: "decline" }, { action: "accept", content: {} }, { action: "accept", content: { confirm: true } }];
client.setRequestHandler("elicitation/create", async () => answers.shift());
await client.connect(transport);

const { tools } = await client.listTools();
const codes = [];
for (const name of ["query_order", "cancel_order", "cancel_order", "cancel_order"]) {
  const result = await client.callTool({ name, arguments: { order_id: "ORD-1002" } });
  codes.push(result.structuredContent.error_code);
}
console.log(JSON.stringify({ tools: tools.length, codes, version: client.getNegotiatedProtocolVersion() }));
await client.close();
