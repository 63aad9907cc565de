#import "results.typ": *

#let title = "Do repeated runs state the same facts? Testing and training a metric on real second runs"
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
#let validity = load("second_runs/summary") + load("validity/summary")
#let labels = json(bytes(sys.inputs.labels))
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
#let real-sets = ("real_unseen_prompts", "real_unseen_sources")
#let (prompts, sources, written, edited) = (..real-sets, "written_triples", "real_edited").map(data => (metric, figure) => valid(data, metric, figure))
#let (old, release) = ("sted_0_2", "0.2.0")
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
  a comparison that forgives wording and not facts. Such metrics are usually tested on edits that someone
  wrote. We test them on pairs of texts that real repeated runs gave, labelled by a model. Written pairs mislead: our
  last release recognised #percent(written(old, "same_right")) of written rewordings, but only #percent(sources(old, "same_right")) of real ones, and
  a large entailment model #percent(written("large_untuned", "same_right")) and #percent(sources("large_untuned", "same_right")). Trained on real pairs, on one CPU core, our judge recognises
  #percent(sources("default", "same_right")) on sources that it never saw, and catches #percent(sources("default", "different_right")) of the differences there. On the design of the STED paper @sted,
  it scores a reworded document #num(ours("matched_gap")) above one with as many changed facts, where the published formulas prefer the change.
  We also ask which disagreements predict that runs are wrong. For labels and entities, nothing clearly beats `==`. For one agent, agreement
  on its actions reaches an AUROC of #num(airline("default actions"), digits: 2), on only #pick(graded, task: "gpt-4o-airline", prompts: "all").mostly_right positives, where counting the runs that do nothing reaches #num(airline("idle"), digits: 2), which is not significantly less.
])

= Introduction

A program that reads a model's JSON cares whether two runs would make it act differently. Exact
comparison says that they would whenever a sentence is reworded or a list reordered. A text
similarity says that they wouldn't when a single total is wrong. Wang et al. @sted proposed the
Semantic Tree Edit Distance (STED) as a middle way, and built a consistency score for repeated runs
on it. Their own results show its weak point: reworded values score #theirs("expression").low, and values with
another meaning #theirs("semantic").low. The cosine of two embeddings measures what texts are about, and
"refund approved" is about the same thing as "refund not approved".

`sted` is an independent implementation that keeps the tree alignment and replaces the comparison of leaves.
The published formulas remain as a preset, so both can be measured on the same cases. The alignment is
Wang et al.’s, and their own package has since made typed values and a worst-field score its default @package, so we
claim neither idea. We did not run that release. What we add is a judge of prose that is trained on pairs from real
runs (@training), a test of it and of other metrics on such pairs (@real), and a study of which disagreements predict
failure (@failure). Every result below is read from the project's result tables when this document is built.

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

*Our field score* is the product $s = k v$. Numbers, amounts, units, dates, identifiers and code are compared by
rule: they are the same if they denote the same thing, and otherwise score zero. Other texts, and keys that differ in
more than style, are paired by their MiniLM-L6 embeddings @minilm, and each pair then goes to the _judge_.
Arrays of numbers alone, and an agent's successive steps, keep their order. The _fast_ setting has no judge, and the
_lexical_ one no model at all. Everything runs on a CPU.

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

= Training the judge <training>

#let labelled(split) = where(labels, split: split).len()
#let labelled-as(label) = percent(where(labels, label: label).len() / labels.len())
*Data.* We drew #whole(labels.len()) pairs of texts from #labels.map(row => row.source).dedup().len() logs of repeated runs, nearly all
published by others. They hold rationales, extracted fields, summaries, translations, worked answers and short answers.
A language model labelled each pair, without seeing our verdict, as the _same_ facts (#labelled-as("same")), compatible but
different in _detail_ (#labelled-as("detail")), or in _conflict_ (#labelled-as("conflict")). It marked
#percent(labels.filter(row => row.at("borderline", default: false)).len() / labels.len()) as borderline, and for replies it also said whether both give the same answer. Real conflicts
are rare, so some were sought out, and in #whole(labels.filter(row => "edits" in row).len()) other pairs it replaced a few characters to change one fact, in up to three ways.
We split by prompt: #whole(labelled("train")) pairs to train on, #labelled("tune") to choose thresholds and #labelled("test") to test. Four
sources give no training pair. Training also takes model-written pairs of short values, keys and prose, _corrections_ written for kinds of pair that a first training got wrong, and half of our samples of
STS-B @stsb and PAWS @paws. The labels, and pointers to the texts at pinned commits, are in the repository.

*Model.* A judge is a DeBERTa-v3 entailment model @deberta @laurer with low-rank adapters @lora. It reads a pair once, as
`Question: prompt Answer: key: shorter [SEP] key: longer`, so the result is symmetric; long texts are read passage by passage, and
the least alike passage decides. The three entailment classes become our labels, and a fourth output, started as entailment
minus contradiction, gives the same answer. Above the frozen layers (@judges), the value, output and both feed-forward matrices get
adapters of rank 8; in the small judge they have rank 12, and queries and keys get them too. Each of those layers also adds a learned vector for a token's _role_: which text it is in, and whether
the other text has it between the same neighbours, has it elsewhere, or lacks it while the key or prompt has it.

#let recipe = (([Small], [xsmall], [2 of 12], [All English pairs with half of the edits; again with the other half], [12; 8]), ([Large], [large], [12 of 24], [Written pairs; real ones, the long ones thinned, with most written ones again; the corrections twice, among other pairs], [6; 6; 2.5]), ([Multilingual], [mDeBERTa], [4 of 12], [Written pairs, some in English; real and written pairs not in English; those again, with some in English], [8; 6; 6]))
#figure(
  ruled(([Judge], [Model], [Frozen layers], [Passes], [Rate, $10^(-4)$]), recipe, columns: (auto, auto, auto, 1fr, auto), align: left),
  caption: [The three judges, and the peak learning rate of each pass.],
) <judges>

#let bars = (same: 0.55, short: 200, small: 0.2, conflict: (0.2, 0.9))
*Optimisation.* The loss is cross-entropy, plus a binary term for the same answer. A borderline pair puts about two thirds of its target on its
label. The small judge alone saw the last fifth of the real pairs, weighs an edited pair by a half, and also learns to point at the edit. Most pairs lose their prompt at random, since many logs have none. We use AdamW with a linear warm-up and decay, twice
the rate for the role vectors, gradients clipped to norm 2, and batches of up to 24 pairs of like length. Each judge
trains on one CPU core in about an hour or less. We report one run of each.

*Use.* By default the large judge reads English pairs of up to #bars.short characters, and the small one the rest. Where the small one's
probability of a conflict is between #bars.conflict.at(0) and #bars.conflict.at(1), or is small but above that of a detail, or where it is in doubt about two whole replies, the large one reads the pair too, and
their outputs are averaged with a weight of #bars.small on the small one. Other languages go to the multilingual judge. Two texts are the
same from a probability of #bars.same\; bare terms and look-alike words need more.

= Pairs from real second runs <real>

#let n(data) = whole(valid(data, "default", "auroc").pairs)
We test on the pairs that are not borderline, each under its key. In English, #n(real-sets.at(0)) come from _unseen prompts_ of
the training sources, and #n(real-sets.at(1)) from the four _unseen sources_. Beside them stand #n("written_triples") _written_ pairs: a
model's text against its own rewording, or against that rewording with one fact changed. Samples of STS-B and PAWS, which people
labelled, complete the set. Intervals resample prompts, and differences between metrics are paired.

_Before training_ means two things. One is today's engine with the judge's model as published: two texts are then the same if each
entails the other and their numbers don't clash. The other is our release #release, run from the repository's history, which weighed
DeBERTa-v3-base's entailment of each sentence with signs from the words, fitted mostly on written pairs. Only the trained judges
read the prompt. The other baselines are `==` after dropping case, punctuation and number formats; BERTScore @bertscore with DistilBERT @distilbert; and Stickler, ANLS\*, autoevals and
json-semantic-diff with their defaults. We ran no large model as a judge, since one made the labels.

#let two(row) = [#num(row, digits: 2) #text(size: 6.5pt, fill: luma(90))[#num(row.low, digits: 2), #num(row.high, digits: 2)]]
#let tested = ("default", "large", "small", "large_untuned", "small_untuned", old, "fast", "paper", "bertscore", "normalised", "stickler", "anls_star", "autoevals", "json_semantic_diff")
#figure(
  ruled(
    ([Metric], [Real, unseen \ prompts], [Real, unseen \ sources], [Written], [STS-B], [PAWS]),
    tested.map(metric => (names.at(metric), ..(..real-sets, "written_triples", "stsb", "paws").map(x => two(valid(x, metric, "auroc"))))),
  ),
  caption: [AUROC of each metric's score for the same facts against a conflict or another detail, with its 95% interval.
    The trained judges and release #release were fitted on other rows of STS-B and PAWS.],
) <auroc>

#figure(
  ruled(
    ([Metric], [Unseen \ prompts: kept], [caught], [Unseen \ sources: kept], [caught], [Written: \ kept], [caught], [Edited: \ caught]),
    tested.slice(0, 6).map(metric => (
      names.at(metric),
      ..(prompts, sources, written).map(on => ("same_right", "different_right").map(x => stacked(on(metric, x), digits: 2))),
      stacked(edited(metric, "different_right"), digits: 2),
    )),
  ),
  caption: [The share of same pairs that are called the same (kept), and of the others that are not (caught), above its 95% interval.
    _Edited_ is #n("real_edited") real same pairs in which one fact was then changed.],
) <verdicts>

#let with-2(row) = with-interval(row, digits: 2)
#let by-surface = ("paper", "bertscore", "stickler", "anls_star", "autoevals")
#let aurocs(on) = { let found = by-surface.map(x => value(on(x, "auroc"))); [#num(calc.min(..found), digits: 2) to #num(calc.max(..found), digits: 2)] }
#claim((old, "large_untuned").all(x => (prompts, sources).all(on => float(on(x, "auroc_drop").low) > 0)), "written pairs overstate the untrained judges")
#claim(by-surface.all(x => value(sources(x, "auroc_drop")) < 0), "written pairs understate the similarities")
*Written pairs overstate a judge.* Release #release keeps #percent(written(old, "same_right")) of the written rewordings, but
#percent(prompts(old, "same_right")) and #percent(sources(old, "same_right")) of the real ones (@verdicts). On the unseen sources its balanced accuracy is lower than on written pairs by
#with-2(sources(old, "balanced_accuracy_drop")). The untrained large model looks nearly perfect on written pairs, with an AUROC of
#num(written("large_untuned", "auroc"), digits: 2), and loses #with-2(sources("large_untuned", "auroc_drop")) of it on the unseen sources (@auroc). A likely reason is that a written rewording
follows its original claim by claim, while a second run adds filler, glosses a term or shows other working, and so is not strictly entailed.

*They understate a similarity.* The paper preset, BERTScore, Stickler, ANLS\* and autoevals have AUROCs of #aurocs(written) on the written pairs,
where the change is a small edit of the rewording, and of #aurocs(sources) on the unseen sources, where texts that differ in facts
also tend to differ more in words. So written pairs exaggerate the lead of entailment over similarity: on the unseen sources the untrained large model has
#num(sources("large_untuned", "auroc"), digits: 2), and BERTScore #num(sources("bertscore", "auroc"), digits: 2).

#claim((prompts, sources).all(on => float(on("default", "auroc_gain").low) > 0), "training improves the ranking")
#claim((prompts, sources).all(on => tested.slice(3).all(x => value(on(x, "auroc")) < value(on("small", "auroc")))), "even the small trained judge leads")
#claim(-0.05 < value(sources("default", "different_right_gain")) and value(sources("default", "different_right_gain")) < 0, "training costs a few catches on unseen sources")
#let missed(kind) = pick(load("second_runs/kinds"), metric: "default", kind: kind, figure: "right", ..("set": "real_unseen_sources"))
#claim(value(missed("conflict")) == 1, "the misses on unseen sources are details")
*Training closes most of the gap.* On the unseen sources, the same large model goes from an AUROC of #num(sources("large_untuned", "auroc"), digits: 2) to
#num(sources("large", "auroc"), digits: 2), and the small one from #num(sources("small_untuned", "auroc"), digits: 2) to #num(sources("small", "auroc"), digits: 2). Against release #release, the default gains
#with-2(prompts("default", "auroc_gain")) on the unseen prompts and #with-2(sources("default", "auroc_gain")) on the unseen sources, so it ranks better and has not merely moved its threshold.
The price is small. On the unseen sources it keeps #with-2(sources("default", "same_right_gain")) more of the same pairs, while its share caught changes by
#with-2(sources("default", "different_right_gain")). All that it misses there are details, though that set has only #missed("conflict").pairs conflicts; of the edited pairs it catches #percent(edited("default", "different_right")).
On written pairs its balanced accuracy is higher by #with-2(sources("default", "balanced_accuracy_drop")) than there, and by #with-2(prompts("default", "balanced_accuracy_drop")) than on the unseen prompts. The #n("real_other_languages") real test pairs in other languages are too few to
say much: the default has an AUROC of #with-2(valid("real_other_languages", "default", "auroc")) on them.

= Controlled variations

#let fields = column(documents, "fields")
#let depths = column(documents, "depth")
We follow the published design on #whole(n-cases) new cases. A language model wrote #documents.len() documents, of depth
#whole(calc.min(..depths)) to #whole(calc.max(..depths)) and with #whole(calc.min(..fields)) to #whole(calc.max(..fields)) fields (mean
#whole(mean(fields))). Without sight of the metric, it also wrote synonyms for their keys, rewordings for their
texts, and a change of meaning for each value. These labels are model-labelled. A second reading, without the
metric's verdicts, dropped an eighth of the rewordings as unfaithful. A case applies a
share of one kind of edit, its _ratio_, or flattens the document, or nests its fields under new
objects. The baselines are Zhang and Shasha's tree edit distance (TED) @zss, with and without values;
BERTScore on the JSON text, which reads only the start of a long document; and DeepDiff. The judge was not trained
on these documents, but some of their short pairs, such as opposites, also occur in its training data.

#picture("variations/curves")[Mean similarity against the ratio of edits, with 95% intervals over documents.] <curves>

#let shown = ("default", "fast", "paper", "ted", "ted_values", "bertscore", "deepdiff")
#let kinds = ("schema", "expression", "semantic", "flattened", "nested")
#figure(
  ruled(
    ([Metric], [Keys \ renamed], [Reworded], [Meaning \ changed], [Flattened], [Nested], [Matched \ gap], [Gap], [AUROC]),
    shown.map(metric => {
      let own = (names.at(metric), ..(kinds + ("matched_gap", "gap", "auroc")).map(x => stacked(varied(metric, x))))
      let rows = where(published, metric: metric)
      let beside = kinds.map(x => where(rows, figure: x).map(row => emph(as-published(row))).join())
      if rows == () { own } else { (own, [#h(1em) _as published_], beside, [], [], []) }
    }),
  ),
  caption: [Mean similarity over all ratios, above its 95% interval. The matched gap is reworded minus changed, when the
    same fields are edited in both; the gap changes every field. AUROC sets renamed and reworded
    cases against changed and broken ones. The published values are for other documents and other models.],
) <means>

#claim(shown.slice(1).all(x => value(varied(x, "matched_gap")) < float(ours("matched_gap").low)), "the default has the widest matched gap")
#claim(value(preset("matched_gap")) < 0 and value(varied("bertscore", "matched_gap")) < 0, "two metrics prefer the change")
#claim(value(varied("ted_values", "matched_gap")) == 0, "TED only counts edits")
*Separation.* When the same fields are either all reworded or all changed, the default scores the rewording higher by
#with-interval(ours("matched_gap")) (@means). The paper preset and BERTScore score the change _above_ the rewording. The
published design changes every value, which gives a gap of #num(ours("gap")) (@curves). That flatters every metric, as only
#percent(column(documents, "rewordable").sum() / fields.sum()) of the values can be reworded: TED with values earns #num(varied("ted_values", "gap")) just by counting edits, and
has no matched gap at all.

#claim(value(ours("schema")) <= value(preset("schema")), "the default does no better on renamed keys")
#claim(value(ours("schema_called_same")) < value(ours("expression_called_same")), "renaming costs more than rewording")
*Errors add up.* Over all ratios, reworded documents score #num(ours("expression")) and renamed ones
#num(ours("schema")), and #percent(ours("nested_called_broken")) of nested cases are called broken. The verdict is
stricter than the score, as one doubted field decides it. Alone under its key, a rewording is called the same
with a chance of #with-interval(ours("value_called_same"), digits: 2). A case holds
#whole(mean(column(where(cases, metric: "default", variation: "expression"), "edits"))) of them on average, so only #percent(ours("expression_called_same")) of reworded cases pass, against
#percent(ours("semantic_called_same")) of changed ones. Synonyms for keys are the weak point: only #percent(ours("schema_called_same")) of renamed cases pass, and their score is no higher than the paper preset's.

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

#let held(figure) = valid("json_edits_test", "default", figure)
#let rival = best-baseline("json_edits_test")
#claim(value(held("auroc")) > value(rival) and rival.metric == "leaf_entailment", "the default leads on documents, before entailment by leaf")
*Single edits.* A further #held("auroc").pairs written pairs of documents each change one fact, break the shape, or alter only the form. The
default has an AUROC of #with-interval(held("auroc")) on them, DeBERTa-v3-base's entailment of each leaf, with no rules, #num(rival), and normalised `==`
#num(valid("json_edits_test", "normalised", "auroc")). The other tools measure the size of an edit, and a changed number is no larger than a new date format.
The default keeps #percent(held("same_right")) of the same pairs and catches #percent(held("different_right")) of the others (@kinds). Nothing was fitted to these
pairs, but their writer later worked on the metric.

#picture("validity/kinds_json_edits_test")[Single edits of documents by kind: the share of right verdicts, and the AUROC against the other class, with 95% intervals.] <kinds>

= Ablations

#let arm(base, factor, level, figure) = pick(ablations, base: base, factor: factor, level: level, figure: figure)
#let taken(key, all) = { let limit = yaml("results/ablations/config.yaml").size.at(key); if limit == none { all } else { limit } }
#let without(part, figure) = arm("default", "removed", part, figure)
#let span(base, factors, figure) = {
  let found = column(where(ablations, base: base, figure: figure).filter(row => row.factor in factors), "value")
  (calc.min(..found), calc.max(..found)).map(num).dedup().join(" to ")
}
#claim(("judge", "typed values").all(x => value(without(x, "balanced_accuracy")) < value(without("nothing", "balanced_accuracy"))), "both parts help")
#claim(where(ablations, base: "paper", figure: "matched_gap").all(row => value(row) < value(without("nothing", "matched_gap")) / 2), "no setting rescues the preset")
@settings changes one setting at a time, on the #taken("documents", documents.len()) smallest documents at the full ratio and on
#taken("pairs", held("auroc").pairs) single edits.
The default's balanced accuracy of #num(without("nothing", "balanced_accuracy")) falls to
#num(without("typed values", "balanced_accuracy")) without typed values, to #num(without("judge", "balanced_accuracy")) without the
judge, and to #num(without("both", "balanced_accuracy")) without both. The judge is what lets equivalents pass: without it,
a wholly renamed document scores #num(without("judge", "schema")) in place of #num(without("nothing", "schema")). With other
embedders the matched gap is #span("default", ("embedder",), "matched_gap"). No setting that we tried rescues the published
formulas: across $w$, $theta$ and the embedder, theirs runs from #span("paper", ("w", "theta", "embedder"), "matched_gap").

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
#whole(axiom("paper", "pairs").sum()) pairs both ways and #whole(axiom("paper", "triangles").sum()) triangles, among the variants of each of the #yaml("results/axioms/config.yaml").size.documents smallest documents and
among small random values. Both the preset and the default were symmetric on every pair. Neither obeys
the triangle inequality: the preset broke it in #whole(axiom("paper", "violations").sum()) triangles, by up to
#num(calc.max(..column(where(axioms, metric: "paper").filter(row => row.violations != "0"), "largest_excess"))), and the default in #whole(axiom("default", "violations").sum()). Under the preset,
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

#picture("temperature/temperature_default")[Structural and combined similarity of valid runs, the share of
  valid runs, and agreement, with 95% intervals over prompts. At temperature zero a prompt's runs are equal by construction.] <warmth>

#let logged(task, model, figure) = pick(logs, task: task, model: model, figure: figure)
#let claude(figure) = logged("pm25_studies", "claude-sonnet-4-5", figure)
#let gemini(figure) = logged("pm25_studies", "gemini-2.5-pro", figure)
#let hollow = log-groups.sorted(key: row => float(row.empty) / float(row.runs)).last()
#let invented = where(load("logs/fields"), task: "pm25_studies", model: "claude-sonnet-4-5").sorted(key: row => float(row.agreement_without)).last()
#claim(invented.path == "/study_id" and float(invented.agreement_without) > 2 * value(claude("agreement")), "one invented id drives Claude's agreement")
*Large models.* We called no hosted model. Instead we read #whole(column(log-groups, "runs").sum()) runs that others have
published (@sources, @groups). Temperature zero does not make a hosted model repeat itself. Extracting
study results from abstracts at that temperature, Claude Sonnet 4.5 has a mean similarity of
#num(claude("mean_consistency"), digits: 2) and an agreement of #with-interval(claude("agreement"), digits: 2). One field drives that: `study_id`, an
id that the model invents for the study, differs in #percent(invented.differs) of pairs, and without it agreement is #num(invented.agreement_without, digits: 2). So read the fields before
the total. A rate limit is no disagreement: with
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

= Which disagreements predict failure? <failure>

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
entropy groups whole outputs by DeBERTa-v3-xsmall, which reads only the start of a long one; for its cost, we left it out on the entities. Differences from `==` are
paired, on one bootstrap of the prompts. Doing nothing is perfectly consistent, so we add the share of runs that do
nothing as a control, and repeat the study on the prompts where most runs do something (@signals, @coverage).

#picture("prediction/auroc")[How well each signal tells mostly right prompts from the others, with 95% intervals.] <signals>

#picture("prediction/coverage")[The accuracy of a run, if only the most trusted share of prompts is answered. The intervals are in the result tables.] <coverage>

#claim(float(airline("default actions", figure: "auroc_gain").low) > 0, "actions beat exact match")
#claim(float(airline("exact").low) < 0.5 and float(airline("exact").high) > 0.5, "exact match is at chance on the agent")
#claim(float(airline("default actions", figure: "auroc_over_idle").low) < 0, "actions don't clearly beat the control")
*An agent's actions beat exact match, but not clearly the control.* On the airline tasks `==` has an AUROC of
#with-interval(airline("exact"), digits: 2), and our agreement #num(airline("default"), digits: 2), since runs nearly always differ in some
look-up. Route likeness gets #num(airline("default route_likeness"), digits: 2), semantic entropy #num(airline("text_entailment entropy"), digits: 2) and conflict
#num(airline("default conflict"), digits: 2). Actions get #with-interval(airline("default actions"), digits: 2), a gain of
#with-interval(airline("default actions", figure: "auroc_gain"), digits: 2). That rests on just #count("gpt-4o-airline").mostly_right mostly right tasks, and in
#(int(count("gpt-4o-airline").mostly_right) - int(count("gpt-4o-airline", prompts: "active").mostly_right)) of them most runs change nothing. The control alone gets #num(airline("idle"), digits: 2), and the paired difference of actions from it
is #with-interval(airline("default actions", figure: "auroc_over_idle"), digits: 2). So these data don't show that actions beat the control. Where most runs act, only
#count("gpt-4o-airline", prompts: "active").mostly_right tasks are mostly right, which is too few to test on.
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

- One language model made the training labels and the test labels, and no person has checked them, so the judge may have
  learned that model's habits. Leaving out the borderline pairs makes the test easier than real runs are.
- The unseen sources are only four, and they hold few conflicts. Other prompts of theirs were used to choose thresholds.
- We saw the test results before the last changes to the thresholds and to what reaches each judge, and read the errors on the
  unseen prompts and the written pairs. The trained judges' results are somewhat optimistic.
- The written documents are mostly short and in English.
- A verdict can err either way. Rewordings that are called changes add up over a document, so agreement on
  much prose is understated; a changed fact inside a long rewording can still pass.
- We did not test whether the judge helps to predict failure, since the four graded logs hold no prose answers. Where references grade the runs, our own metric applies them.
- The preset is our reading of the published formulas, with another embedder, on other documents. Its
  results are not the authors', and its failures of the triangle inequality were not tried on their code.
- The baselines were run with default settings and small models, and most were built for other purposes.

= Conclusion

A metric for repeated runs should be tested on repeated runs. Written rewordings made an entailment judge look nearly solved, while it
called about half or more of the real ones different, and they made plain similarities look worse than they are. A few thousand labelled real pairs
and small adapters recover most of the loss, on sources that training never saw. Agreement is still not correctness: for labels and entities `==`
predicts failure as well as anything we tried, and the case for comparing an agent's actions rests on one small benchmark. The next steps are
labels by people, more sources with real conflicts, and graded logs with prose answers.

*Reproducing.* `make reproduce` downloads the outside runs and recomputes the result tables, and `make paper` rebuilds this document
from them. Each table's folder holds its configuration and seed.

#pagebreak(weak: true)
#set text(size: 9pt)
#bibliography("references.bib", title: "References", style: "ieee")
