// A record script's result is its last expression, as in NiFi. This is bundled
// apart from the rest, with the parser that finds that expression.

import { parse, type CallExpression, type Expression, type ModuleDeclaration, type Statement, type Super } from "acorn";

const arrayChanges = new Set(["push", "pop", "shift", "unshift", "splice", "sort", "reverse", "fill", "copyWithin"]);

/** Tells `record.items` and `record.getValue("items")` from a copy, such as `record.items.map(…)`. */
function isInRecord(node: Expression | Super): boolean {
  switch (node.type) {
    case "Identifier":
      return node.name === "record";
    case "MemberExpression":
      return isInRecord(node.object);
    case "CallExpression":
      return methodOf(node) === "getValue" && isInRecord(node.callee);
    default:
      return false;
  }
}

function methodOf({ callee }: CallExpression): string {
  return callee.type === "MemberExpression" && !callee.computed && callee.property.type === "Identifier" ? callee.property.name : "";
}

/** Were an assignment a result, `record.note = null` would drop the record. */
function isChange(expression: Expression): boolean {
  switch (expression.type) {
    case "AssignmentExpression":
    case "UpdateExpression":
      return true;
    case "CallExpression":
      return arrayChanges.has(methodOf(expression)) && isInRecord(expression.callee);
    case "ChainExpression":
      return isChange(expression.expression);
    case "UnaryExpression":
      return expression.operator === "delete";
    case "SequenceExpression":
      return expression.expressions.slice(-1).some(isChange);
    case "LogicalExpression":
      return isChange(expression.right);
    case "ConditionalExpression":
      return isChange(expression.consequent) && isChange(expression.alternate);
    default:
      return false;
  }
}

/** Gives the start of each expression with which the statements can end. */
function results(statements: (Statement | ModuleDeclaration | null | undefined)[]): number[] {
  const last = statements.findLast((statement) => statement?.type !== "EmptyStatement" && statement?.type !== "FunctionDeclaration");
  switch (last?.type) {
    case "ExpressionStatement":
      return last.directive !== undefined || isChange(last.expression) ? [] : [last.start];
    case "BlockStatement":
      return results(last.body);
    case "IfStatement":
      return [...results([last.consequent]), ...results([last.alternate])];
    case "TryStatement":
      return [...results([last.block]), ...results([last.handler?.body])];
    case "SwitchStatement":
      return last.cases.flatMap(({ consequent }, index) => {
        const end = consequent.findIndex((statement) => statement.type === "BreakStatement");
        return end >= 0 ? results(consequent.slice(0, end)) : index === last.cases.length - 1 ? results(consequent) : [];
      });
    default:
      return [];
  }
}

/** Adds the `return` that each of those lacks. No line moves. */
export function returnResult(source: string): string {
  const { body } = parse(source, { ecmaVersion: "latest", allowReturnOutsideFunction: true });
  return results(body).reduceRight((text, start) => `${text.slice(0, start)} return ${text.slice(start)}`, source);
}
