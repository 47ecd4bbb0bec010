import type { AnalysisTemplateSpec } from "../../shared/contract/analysis-template.ts";
import type { AnalysisTemplate } from "../../shared/core/analysis/templates.ts";
import { KINDS } from "../../shared/core/kubernetes/kinds.ts";
import { same } from "../../shared/core/kubernetes/values.ts";

/** The templates of one import. Rollouts share one where it came out the same for them. */
export class Templates {
  readonly #all: AnalysisTemplate[] = [];

  add(kind: string, stem: string, namespace: string | undefined, spec: AnalysisTemplateSpec): AnalysisTemplate {
    for (let suffix = 1; ; suffix++) {
      const metadata = { name: suffix > 1 ? `${stem}-${suffix}` : stem, ...(namespace && { namespace }) };
      const taken = this.#all.find((each) => each.kind === kind && same(each.metadata, metadata));
      if (taken && !same(taken.spec, spec)) continue;
      const template = taken ?? { apiVersion: KINDS.AnalysisTemplate.apiVersion, kind, metadata, spec };
      if (!taken) this.#all.push(template);
      return template;
    }
  }
}
