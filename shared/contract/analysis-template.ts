import * as z from "zod";
import { argumentName, metricFields, metricList, schedule } from "./analysis.ts";
import { choice, dnsLabel, fields, objectName } from "./fields.ts";

const argument = z.string().regex(/\{\{\s*args\.[\w-]+\s*\}\}/);

/** Marks a field that a CRD cannot give one type. */
export const UNTYPED = "x-untyped";

/** The fields again, each of which may be an argument in place of its value. The real schema checks them once that is put in. */
function orArguments<Shape extends Record<string, z.ZodType>>(shape: Shape): Record<keyof Shape, z.ZodOptional> {
  const entries = Object.entries(shape).map(([name, schema]) => [
    name,
    z
      .union([argument, schema], { error: (issue) => schema.safeParse(issue.input).error?.issues[0]?.message })
      .meta({ [UNTYPED]: true, description: schema.description })
      .optional(),
  ]);
  return Object.fromEntries(entries);
}

const { min, max } = metricFields;

export const analysisTemplateSpec = fields({
  args: z
    .array(
      fields({ name: argumentName, value: z.string().max(1024).optional().describe("Without one it is required.") }),
    )
    .max(32)
    .refine((args) => new Set(args.map(({ name }) => name)).size === args.length, "two arguments have one name")
    .optional(),
  ...orArguments(schedule),
  metrics: metricList(fields({ ...metricFields, ...orArguments({ min, max, ...schedule }) })),
});

export type AnalysisTemplateSpec = z.infer<typeof analysisTemplateSpec>;

export const TEMPLATE_KINDS = ["AnalysisTemplate", "ClusterAnalysisTemplate"] as const;

export const templateDocument = z.object({
  apiVersion: choice(["baton.dev/v1"]),
  kind: choice(TEMPLATE_KINDS),
  metadata: z.object({ name: objectName, namespace: dnsLabel.optional() }),
  spec: analysisTemplateSpec,
});
