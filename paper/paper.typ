#import "results.typ": *

#let title = "Do repeated runs state the same facts, and which disagreements predict failure?"
#set document(title: title, date: none)
#set page(paper: "us-letter", margin: (x: 1in, y: 0.9in), numbering: "1")
#set text(font: "Libertinus Serif", size: 10pt, lang: "en", region: "gb")
#set par(justify: true, leading: 0.55em, spacing: 0.9em)
#set heading(numbering: "1")
#show heading: set text(size: 11.5pt)
#show heading: set block(above: 1.3em, below: 0.7em)
#show raw: set text(size: 8pt)
#set figure(placement: auto, gap: 0.6em)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: it => align(left, text(size: 9pt, it))
#let picture(name, caption) = figure(image("figures/" + name + ".pdf"), caption: caption)

#let variations = load("variations/summary")
#let documents = load("variations/documents")
#let cases = load("variations/scores")
#let published = csv("published.csv", row-type: dictionary)
#let validity = load("validity/summary") + load("texts/summary")
#let ablations = load("ablations/summary")
#let axioms = load("axioms/summary")
#let temperature = load("temperature/summary")
#let logs = load("logs/summary")
#let log-groups = load("logs/groups")
#let prediction = load("prediction/summary")
#let graded = load("prediction/tasks")

#let varied(metric, figure) = pick(variations, metric: metric, figure: figure)
#let ours(figure) = varied("default", figure)
#let preset(figure) = varied("paper", figure)
#let theirs(figure) = pick(published, metric: "paper", figure: figure)
#let as-published(row) = if row.low == row.high [#row.low] else [#row.low to #row.high]
#let valid(data, metric, figure) = pick(validity, metric: metric, figure: figure, ..("set": data))
#let is-baseline(row) = not names.at(row.metric).starts-with("sted")
#let best-baseline(data) = (
  where(validity, figure: "auroc", ..("set": data)).filter(is-baseline).sorted(key: value).last()
)
#let told(task, signal, figure, level: "outputs", prompts: "all") = pick(
  prediction, task: task, level: level, prompts: prompts, signal: signal, figure: figure,
)
#let airline(signal, figure: "auroc", prompts: "all") = told("gpt-4o-airline", signal, figure, prompts: prompts)
#let n-cases = where(cases, metric: "default").filter(row => row.variation != "semantic_matched").len()

#align(center)[
  #block(width: 85%, par(justify: false, text(size: 16pt, weight: "bold", hyphenate: false, title)))
  #v(0.2em)
  A technical report of the `sted` project
]

#pad(x: 2.5em, y: 0.5em, text(size: 9.5pt)[
  *Abstract.* To ask whether a language model gives the same structured answer every time, we need
  a comparison that forgives wording and not facts. STED @sted aligns two JSON trees and compares
  their strings by embedding. On #whole(n-cases) new cases, its formulas put #num(preset("gap")) between a wholly
  reworded document and a wholly changed one. Reading values by type, and giving prose to an entailment
  model, widens that gap to #num(ours("gap")). Rewording is cheap, but not free: #percent(ours("value_called_same")) of
  single rewordings pass, so a document with many is usually called changed. We then ask what
  disagreement between real runs says about their being right. For labels and extracted entities, no
  measure that we tried clearly beats `==`. For an agent that acts, `==` is no better than chance, while
  agreement on the calls that change something reaches an AUROC of #num(airline("default actions"), digits: 2) on one
  benchmark, where merely counting the runs that do nothing reaches #num(airline("idle"), digits: 2).
])

= Introduction

A program that reads a model's JSON cares whether two runs would make it act differently. Exact
comparison says that they would whenever a sentence is reworded or a list reordered. A text
similarity says that they wouldn't when a single total is wrong. Wang et al. @sted proposed the
Semantic Tree Edit Distance (STED) as a middle way, and built a consistency score for repeated runs
on it. Their own figures show its weak point: reworded values score #theirs("expression").low, and values with
another meaning #theirs("semantic").low. The cosine of two embeddings measures what texts are about, and
"refund approved" is about the same thing as "refund not approved".

This report describes `sted`, an independent implementation that keeps the tree alignment and
replaces the comparison of leaves. The published formulas remain as a preset of the same engine, so
both can be measured on the same cases. The tree alignment is Wang et al.’s, and their own package has
since made typed values and a worst-field score its default @package, so we claim neither idea. We did
not run that release, and our preset speaks only for the published formulas. What we add is an entailment
judge on aligned leaves that says when it is unsure, a comparison with simple baselines, and a study of
which disagreements predict failure. Every result below is read from the project's result tables when this
document is built.

= Related work

Sampling a model several times to see whether it knows its answer is well established for free text.
Semantic entropy groups the samples by mutual entailment, and takes the entropy of the groups @kuhn @entropy.
SelfCheckGPT scores each sentence of one answer against the other samples @selfcheck. We put entailment on
the leaves of an aligned tree instead, so that a disagreement has a field. Hosted models vary even under
settings that should be deterministic @stability.

For agents, τ-bench introduced pass^k, the chance that $k$ trials of a task all succeed @tau. It needs a
reward, as our measures of agreement do not. Rabanser et al. treat consistency as one of four dimensions of an
agent's reliability, beside robustness, predictability and safety @reliability. Against a reference, ANLS\*
@anls and Stickler @stickler grade structured outputs field by field, mostly by the strings' edit distance.

= Method

*Alignment.* A JSON value is a tree. The children $C_1$ and $C_2$ of two containers are paired by an
optimal assignment $M$, whatever their order, and the containers score
$ S = 1 / max(|C_1|, |C_2|) sum_((i, j) in M) s(i, j), $
so an unpaired child counts as zero. The published method and ours share this step.

*The published field score* is $s = w k + (1 - w) v [k > theta]$. Here $k$ is the structural
similarity, from the keys' embeddings and the types, and $v$ is the similarity of the values: a
cosine for strings, and equality for numbers. An unchanged key earns $w$ whatever its value says.

*Our field score* is the product $s = k v$. Only a reading that loses nothing is final: numbers,
amounts, units, dates, identifiers and code are the same if they denote the same thing, and otherwise
score zero. What remains is prose. An entailment model, the _judge_, is asked whether each text supports
each sentence of the other. A logistic regression weighs its worst answers with a few signs from the words,
such as swapped names, and marks a band of verdicts as _unsure_. Keys that differ in more than style are
judged likewise. Only aligned texts reach the judge. Arrays of numbers alone, and an agent's successive steps,
keep their order. The judges are Laurer et al.’s DeBERTa-v3-base and, for other languages, mDeBERTa @laurer,
and the embedder is MiniLM-L6 @minilm. All run on a CPU. The _fast_ setting has no judge, and the _lexical_
one no model at all.

*Readouts.* A mean over fields hides one wrong fact in a large document. So a comparison also gives
its least similar field, _worst_, and a verdict: identical, equivalent, changed or broken. The first
two count as _the same_. The published method has no verdicts; those of its preset come from cosine
thresholds that we chose.

*Consistency.* The published score is the mean similarity of a prompt's valid runs, with a
_stability_ $(1 + 2 hat(sigma))^(-alpha)$ from the normalised spread $hat(sigma)$ of those similarities. Our
headline is _agreement_: the chance that two runs of a prompt are both valid and the same. _Conflict_ is the
chance that they contradict each other, and don't merely differ in detail. For an agent, _actions_ is the chance
that two runs made the same successful calls to tools that change something. Calls that never reached the
model, such as rate limits, count only against validity. All intervals are 95% intervals over documents or prompts.

= Controlled variations

#let fields = column(documents, "fields")
#let depths = column(documents, "depth")
We follow the published design on new data. A language model wrote #documents.len() documents, of depth
#whole(calc.min(..depths)) to #whole(calc.max(..depths)) and with #whole(calc.min(..fields)) to #whole(calc.max(..fields)) fields (mean
#whole(mean(fields))). Without sight of the metric, it also wrote synonyms for their keys, rewordings for their
texts, and a change of meaning for each value. These labels are model-labelled. A second reading, without the
metric's verdicts, dropped an eighth of the rewordings as unfaithful. A case applies a
share of one kind of edit, its _ratio_, or flattens the document, or nests its fields under new
objects. The baselines are Zhang and Shasha's tree edit distance (TED) @zss, with and without values;
BERTScore @bertscore on the JSON text, with DistilBERT @distilbert, which reads only the start of a long document;
and DeepDiff.

#picture("variations/curves")[Mean similarity against the ratio of edits, with 95% intervals over documents.] <curves>

#let shown = ("default", "fast", "paper", "ted", "ted_values", "bertscore", "deepdiff")
#let kinds = ("schema", "expression", "semantic", "flattened", "nested")
#figure(
  ruled(
    ([Metric], [Keys \ renamed], [Reworded], [Meaning \ changed], [Flattened], [Nested], [Gap], [Matched \ gap], [AUROC]),
    shown.map(metric => {
      let own = (names.at(metric), ..(kinds + ("gap", "matched_gap", "auroc")).map(x => stacked(varied(metric, x))))
      let rows = where(published, metric: metric)
      let beside = kinds.map(x => where(rows, figure: x).map(row => emph(as-published(row))).join())
      if rows == () { own } else { (own, [#h(1em) _as published_], beside, [], [], []) }
    }),
  ),
  caption: [Mean similarity over all ratios, above its 95% interval. The gap is reworded minus changed at the
    full ratio; the matched gap changes only the fields that can be reworded. AUROC sets renamed and reworded
    cases against changed and broken ones. The published figures are for other documents and other models.],
) <means>

#claim(shown.slice(1).all(x => value(varied(x, "gap")) < float(ours("gap").low)), "the default has the widest gap")
#claim(value(preset("matched_gap")) < 0 and value(varied("bertscore", "matched_gap")) < 0, "two metrics prefer the change")
#claim(value(varied("ted_values", "matched_gap")) == 0, "TED only counts edits")
*Separation.* The default puts #with-interval(ours("gap")) between rewording and changed meaning (@curves,
@means). That comparison is generous to every metric, since each value can be changed but only
#percent(column(documents, "rewordable").sum() / fields.sum()) can be reworded: TED with values earns a gap of
#num(varied("ted_values", "gap")) by counting edits. With equal numbers of edits, its gap vanishes and ours is
#with-interval(ours("matched_gap")). The paper preset and BERTScore then score the change _above_ the rewording.

#claim(value(ours("expression_called_same")) < 0.5, "heavy rewording is usually called changed")
*The price of rewording.* Over all ratios, reworded documents score #num(ours("expression")) and renamed ones
#num(ours("schema")), and #percent(ours("nested_called_broken")) of nested cases are called broken. The verdict is much
stricter than the score, as one doubted field decides it. Alone under its key, a rewording is called the same
with a chance of #with-interval(ours("value_called_same"), digits: 2)\; most of the rest are short labels and trade terms whose
synonyms the judge doesn't know. A case holds
#whole(mean(column(where(cases, metric: "default", variation: "expression"), "edits"))) of them on average, so only #percent(ours("expression_called_same")) of reworded cases pass, and
#percent(ours("schema_called_same")) of renamed ones, against #percent(ours("semantic_called_same")) of changed ones.

#picture("variations/structure")[Similarity under changes of schema. TED, BERTScore and DeepDiff hardly notice nesting.]

#let by-id = documents.map(row => (row.document, row)).to-dict()
#let breaks(kind, keep) = column(where(cases, metric: "paper", variation: kind).filter(row => keep(by-id.at(row.document))), "score")
#let without-objects = breaks("nested", row => row.top_level_objects == "0")
#let on-top = mean(documents.map(row => float(row.top_level_scalars) / float(row.fields)))
#let curves = where(load("variations/curves"), metric: "paper")
#let miss(ratio, kind) = {
  let (found, row) = (value(pick(curves, variation: kind, ratio: ratio)), theirs(kind))
  calc.max(float(row.low) - found, found - float(row.high), 0)
}
#let worst-miss(ratio) = calc.max(..kinds.slice(0, 3).map(kind => miss(ratio, kind)))
#let nearest = where(curves, variation: "schema").map(row => row.ratio).sorted(key: worst-miss).first()
#claim(kinds.slice(0, 3).all(x => float(preset(x).high) < float(theirs(x).low)), "the preset is below the published means")
#claim(calc.abs(on-top - value(preset("flattened"))) < 0.002, "flattening keeps just the top-level values")
#claim(without-objects.sum() == 0, "nesting scores nothing without a top-level object")
*Reproduction.* The preset gives the published order of the five kinds of case, but none of the
published values (@means). For the breaks, the documents explain it. Flattening leaves top-level values
in place, and the score is just their share of the fields, #num(on-top) here; on our larger-than-average
documents it is #num(mean(breaks("flattened", row => float(row.fields) > mean(fields)))). A nested case scores
only where a new wrapper is paired with an object of the original; the #without-objects.len() documents with no
object at the top all score #num(mean(without-objects)). For the graded variations, our losses are larger by a
nearly common factor: at ratio #nearest alone, all three means are within #num(worst-miss(nearest)) of the
published ones. That would follow from denser edits in our data, or from an embedder with lower cosines
than the authors' Titan model, which we could not run. The revision of their code that we read also
departs from their formulas, which the preset follows: it charges only leaves, and adds a penalty for
unpaired children. We can't apportion the difference among these causes.

= Labelled pairs

#let pair-sets = ("pairs", "fresh", "held_out")
#let text-sets = ("triples", "triples_check", "stsb", "paws", "real_texts")
#let held(figure) = valid("held_out", "default", figure)
#let set-name(x) = (stsb: "STS-B", paws: "PAWS", triples_check: "new triples").at(x, default: x.replace("_", " "))
The variations apply many edits at once. Real runs more often differ in one place, so we also use
#whole(pair-sets.map(x => int(valid(x, "default", "auroc").pairs)).sum()) model-labelled pairs of documents. In each, one fact changes,
or the shape breaks, or only the form differs. Five sets of bare texts test the prose alone. Two are model-labelled
_triples_: a text, a rewording, and that rewording with one fact changed. The others are samples of STS-B @stsb and
PAWS @paws, which people labelled, and model-labelled pairs from real runs. More baselines join: `==`; `==` after
dropping case, punctuation, number formats and order; our judge on each pair of leaves, with no rules; and Stickler,
ANLS\*, autoevals and json-semantic-diff with their defaults. We ran no large model as a judge.

#figure(
  ruled(
    ([Metric], ..(pair-sets + text-sets).map(set-name)),
    (
      ([_Pairs_], ..(pair-sets + text-sets).map(x => emph(whole(valid(x, "default", "auroc").pairs)))),
      ..names.pairs().map(((metric, name)) => (name, ..(pair-sets + text-sets).map(x => {
        let row = valid(x, metric, "auroc")
        [#num(row, digits: 2) \ #text(size: 6pt, fill: luma(90))[#num(row.low, digits: 2)–#num(row.high, digits: 2)]]
      }))),
    ),
  ),
  caption: [AUROC of each metric's score for the same facts against a change or a break, above its 95% interval.
    Most sets played a part in developing sted, and none in developing the other tools.],
) <auroc>

#claim(pair-sets.all(x => value(valid(x, "default", "auroc")) > value(best-baseline(x))), "the default leads on documents")
#claim((..pair-sets, "triples_check").all(x => best-baseline(x).metric == "leaf_entailment"), "the judge alone is the best baseline")
The strongest baseline is our own judge without our rules (@auroc). On the held-out documents it reaches
#num(best-baseline("held_out")) to the default's #num(held("auroc")), and normalised `==` reaches
#num(valid("held_out", "normalised", "auroc")). The other tools measure the size of an edit, and a changed number is no
larger than a new date format. The default's verdict is right for #percent(held("same_right")) of the same pairs and
#percent(held("different_right")) of the others (@kinds). On the new triples it keeps
#percent(valid("triples_check", "default", "same_right")) of the rewordings and catches #percent(valid("triples_check", "default", "different_right")) of the changes, and the judge alone
#percent(valid("triples_check", "leaf_entailment", "same_right")) and #percent(valid("triples_check", "leaf_entailment", "different_right")).

These figures are optimistic. The judge's weights were fitted on _pairs_, _fresh_, other triples, and half of STS-B, PAWS and
the real texts, and the errors on _triples_ were read once. Only the new triples are unseen, and whoever built the judge
wrote them. Nothing was fitted to the held-out documents, but they are no independent
test either: their writer later worked on the metric, and they have the same kinds of edit as the other two sets.

#picture("validity/kinds_held_out")[Right verdicts by kind of edit on the held-out documents, with 95% intervals.] <kinds>

= Ablations

#let arm(base, factor, level, figure) = pick(ablations, base: base, factor: factor, level: level, figure: figure)
#let taken(key, all) = { let limit = yaml("results/ablations/config.yaml").size.at(key); if limit == none { all } else { limit } }
#let without(part, figure) = arm("default", "removed", part, figure)
#let span(base, factors, figure) = {
  let found = column(where(ablations, base: base, figure: figure).filter(row => row.factor in factors), "value")
  [#num(calc.min(..found)) to #num(calc.max(..found))]
}
#claim(("judge", "typed values").all(x => value(without(x, "balanced_accuracy")) < value(without("nothing", "balanced_accuracy"))), "both parts help")
#claim(where(ablations, base: "paper", figure: "gap").all(row => value(row) < value(without("nothing", "gap")) / 2), "no setting rescues the preset")
@settings changes one setting at a time, on #taken("documents", documents.len()) documents at the full ratio and on
#taken("pairs", held("auroc").pairs) held-out pairs.
The default's balanced accuracy of #num(without("nothing", "balanced_accuracy")) falls to
#num(without("typed values", "balanced_accuracy")) without typed values, to #num(without("judge", "balanced_accuracy")) without the
judge, and to #num(without("both", "balanced_accuracy")) without both. The judge is what lets equivalents pass: without it,
a wholly renamed document scores #num(without("judge", "schema")) in place of #num(without("nothing", "schema")). With other
embedders the gap is #span("default", ("embedder",), "gap"). No setting that we tried rescues the published
formulas: across $w$, $theta$ and the embedder, their gap runs from #span("paper", ("w", "theta", "embedder"), "gap").

#picture("ablations/settings")[One setting at a time, with 95% intervals. Each panel has its own scale.] <settings>

The exponent $alpha$ only rescales stability (@alpha). That score measures the spread of similarities, not their
level: runs that all differ equally from each other are perfectly stable. We report it for comparison only.

#picture("ablations/alpha")[The published stability score of SmolLM2-360M's runs, for each $alpha$.] <alpha>

= Is it a metric?

#let axiom(metric, name) = column(where(axioms, metric: metric), name)
#let example = pick(axioms, metric: "paper", pool: "random")
#claim(column(axioms, "asymmetric").sum() == 0, "both scores are symmetric")
#claim(("paper", "default").all(x => axiom(x, "violations").sum() > 0), "neither obeys the triangle inequality")
The published paper states that $1 - S$ is symmetric and obeys the triangle inequality. We tried
#whole(axiom("paper", "pairs").sum()) pairs both ways and #whole(axiom("paper", "triangles").sum()) triangles, among variants of one document and
among small random values. Both the preset and the default were symmetric on every pair. Neither obeys
the triangle inequality: the preset broke it in #whole(axiom("paper", "violations").sum()) triangles, by up to
#num(calc.max(..axiom("paper", "largest_excess"))), and the default in #whole(axiom("default", "violations").sum()). Under the preset,
the distance from $a$ to $c$ below is #num(example.direct), and the way through $b$ is #num(example.detour).

#pad(left: 2em, grid(columns: 2, gutter: 0.55em, ..("a", "b", "c").map(x => (emph(x), raw(example.at(x)))).flatten()))

A threshold such as $theta$, or a judge's yes or no, is enough to cause this. So neither score should be given to
an algorithm that needs a true metric, and being the same is not transitive.

= Consistency of real models

#let small-runs = load("temperature/groups")
#let hottest = small-runs.sorted(key: row => float(row.temperature)).last().temperature
#let smol(size, task, figure) = pick(
  temperature, model: "local:HuggingFaceTB/SmolLM2-" + size + "-Instruct", task: task, temperature: hottest, figure: figure,
)
#claim(("135M", "360M").all(x => value(smol(x, "json", "mean_structure")) > value(smol(x, "json", "mean_content"))), "structure outlasts content")
*Small models.* We ran SmolLM2-135M and SmolLM2-360M @smollm on #small-runs.first().prompts short JSON prompts and as many tool-calling
prompts, #small-runs.first().usual_runs times at each of #small-runs.map(row => row.temperature).dedup().len() temperatures: #whole(column(small-runs, "runs").sum())
runs (@warmth). Agreement falls faster than any similarity, and on the JSON prompts structure outlasts
content. At temperature #hottest, the larger model's JSON runs have a mean similarity of
#num(smol("360M", "json", "mean_consistency"), digits: 2), yet two of them agree with a chance of
#with-interval(smol("360M", "json", "agreement"), digits: 2). With so few prompts, the intervals are wide.

#picture("temperature/temperature_default")[Structural, content and combined similarity of valid runs, the share of
  valid runs, and agreement, with 95% intervals over prompts. At temperature zero a prompt's runs are equal by construction.] <warmth>

#let logged(task, model, figure) = pick(logs, task: task, model: model, figure: figure)
#let claude(figure) = logged("pm25_studies", "claude-sonnet-4-5", figure)
#let gemini(figure) = logged("pm25_studies", "gemini-2.5-pro", figure)
#let hollow = log-groups.sorted(key: row => float(row.empty) / float(row.runs)).last()
*Large models.* We called no hosted model. Instead we read #whole(column(log-groups, "runs").sum()) runs that others have
published (@sources, @groups). Temperature zero does not make a hosted model repeat itself. Extracting
study results from abstracts at that temperature, Claude Sonnet 4.5 has a mean similarity of
#num(claude("mean_consistency"), digits: 2) and an agreement of #with-interval(claude("agreement"), digits: 2). A rate limit is no disagreement: with
#whole(pick(log-groups, model: "gemini-2.5-pro").outages) of its runs lost to those, Gemini 2.5 Pro has an agreement of
#with-interval(gemini("agreement"), digits: 2). Nor is agreeing being right:
#raw(hollow.model) reaches #num(logged(hollow.task, hollow.model, "agreement"), digits: 2) with
#percent(float(hollow.empty) / float(hollow.runs)) of its answers empty. The groups differ in their prompts and numbers of runs, the
abstracts' runs at temperature zero pool several of their source's conditions, and in the airline task a
simulated user varies too. So @groups is not a ranking.

#figure(
  ruled(
    ([Task], [Repository on GitHub], [Commit], [Made by], [Licence]),
    (load("logs/sources") + load("prediction/sources")).dedup(key: row => row.repository).map(row => (row.task.replace("_", " "), row.repository, raw(row.commit.slice(0, 7)), row.credit, row.licence)),
    columns: (auto, auto, auto, 1fr, auto),
    align: left,
  ),
  caption: [The sources of the published runs.],
) <sources>

#picture("logs/groups_default")[Published runs by task, model and temperature, with 95% intervals over prompts. Exact
  agreement counts only identical answers.] <groups>

= Which disagreements predict failure?

#let count(task, level: "outputs", prompts: "all") = pick(graded, task: task, level: level, prompts: prompts)
#let ks = ("pass^1", "pass^2", "pass^3", "pass^4")
#claim(ks.all(k => num(logged("tau_airline_gpt4o", "gpt-4o", k)) == pick(published, metric: "tau", figure: k).low), "τ-bench's table is reproduced")
Four of the published logs have references or rewards (@sources): GPT-4o as τ-bench's airline agent
(#count("gpt-4o-airline").rows tasks), ten models as finance agents that end on one of a few decisions
(#whole(count("finance_agents").rows) cases), GPT-4o on multiple-choice questions from MMLU @mmlu and BIG-Bench Hard @bbh
(#whole(count("multiple_choice").rows)), and entity extraction by six set-ups (#whole(count("frameworks_ner").rows)). On the first we
reproduce the benchmark's own pass^k exactly: #ks.map(k => num(logged("tau_airline_gpt4o", "gpt-4o", k))).join(", ").

From each prompt's runs, without their references, we compute each signal, and ask how well it ranks the prompts
whose runs are mostly right above the others. Prompts are ranked only within one model and task. Semantic
entropy groups whole outputs by our judge, which reads only the start of a long one. Differences from `==` are
paired, on one bootstrap of the prompts. Doing nothing is perfectly consistent, so we add the share of runs that do
nothing as a control, and repeat the study on the prompts where most runs do something (@signals, @coverage).

#picture("prediction/auroc")[How well each signal tells mostly right prompts from the others, with 95% intervals.] <signals>

#picture("prediction/coverage")[The accuracy of a run, if only the most trusted share of prompts is answered. The intervals are in the result tables.] <coverage>

#claim(float(airline("default actions", figure: "auroc_gain").low) > 0, "actions beat exact match")
#claim(float(airline("exact").low) < 0.5 and float(airline("exact").high) > 0.5, "exact match is at chance on the agent")
*An agent's actions tell much, and exact match nothing.* On the airline tasks `==` has an AUROC of
#with-interval(airline("exact"), digits: 2), and our agreement #num(airline("default"), digits: 2), since runs nearly always differ in some
look-up. Route likeness gets #num(airline("default route_likeness"), digits: 2), semantic entropy #num(airline("text_entailment entropy"), digits: 2) and conflict
#num(airline("default conflict"), digits: 2). Actions get #with-interval(airline("default actions"), digits: 2), a gain of
#with-interval(airline("default actions", figure: "auroc_gain"), digits: 2). The control alone gets #num(airline("idle"), digits: 2), as many tasks are
passed by changing nothing. On the #count("gpt-4o-airline", prompts: "active").rows tasks where most runs act, actions keep
#with-interval(airline("default actions", prompts: "active"), digits: 2), though only #count("gpt-4o-airline", prompts: "active").mostly_right of those are mostly right.
We chose which tools only read with this log in view, and it is one agent in one domain.

#let plain = (("finance_agents", "outputs"), ("multiple_choice", "outputs"), ("frameworks_ner", "outputs"), ("frameworks_ner", "fields"))
#let gains = where(prediction, figure: "auroc_gain", prompts: "all").filter(row => (row.task, row.level) in plain and row.signal != "idle")
#let entities(signal, figure, level: "outputs") = told("frameworks_ner", signal, figure, level: level)
#claim(calc.max(..column(gains, "value")) < 0.02, "nothing clearly beats == on labels and entities")
#claim(value(entities("default", "auroc_gain")) < 0, "forgiving form costs a little on entities")
*For labels and entities, `==` is enough.* On the other three logs no signal gains more than
#num(calc.max(..column(gains, "value"))) over it. On multiple choice it has #num(told("multiple_choice", "exact", "auroc"), digits: 2), and answering only the steadier
half lifts accuracy from #num(count("multiple_choice").accuracy, digits: 2) to #num(told("multiple_choice", "exact", "right_at_half"), digits: 2). On entities it has
#num(entities("exact", "auroc"), digits: 2) for outputs and #num(entities("exact", "auroc", level: "fields"), digits: 2) for fields, and our agreement does slightly
worse, by #num(-value(entities("default", "auroc_gain"))) and #num(-value(entities("default", "auroc_gain", level: "fields"))). For fields the control does best, as a field that few runs
give is mostly absent from the reference too. The finance agents repeat their mistakes, and no signal is much better
than chance. None of these logs has prose in its answers, which is where a judge could help; without prose,
the lexical setting predicts as well as the default.

= Limits

- The documents, their variants and most labels were written by a language model, and no person has
  checked them. They are mostly short and in English.
- A verdict can err either way. Rewordings that are called changes add up over a document, so agreement on
  much prose is understated; a changed fact inside a long rewording can still pass.
- We have no published log with both prose answers and references, so we can't say whether the judge helps to predict
  failure. Where references grade the runs, our own metric applies them.
- The preset is our reading of the published formulas, with another embedder, on other documents. Its
  figures are not the authors', and its failures of the triangle inequality were not tried on their code.
- The baselines were run with default settings and small models, and most were built for other purposes.

*Reproducing.* `make reproduce` recomputes the result tables, and `make paper` rebuilds this document
from them. Each table's folder holds its configuration and seed.

#pagebreak(weak: true)
#set text(size: 9pt)
#bibliography("references.bib", title: "References", style: "ieee")
