"""The few words, in the commonest languages of instruction files, that say what a heading or a sentence is about.

A text in another language is placed by its structure, paths and commands alone, so more of it stays in its file.
"""

import re
from collections.abc import Iterable
from functools import cache

_BYTES_A_WORD = 500
_FIRST_WORD = r"(?m)(?:^[\W\d]*|[.:;] +|^\W*(?:When|If|For|Before|After|In) [^,.]*, )([A-Za-z]+) "

# Each entry is a list of regular expressions, separated by commas. Words in scripts with spaces match from their start.
_HEADINGS = {
    "conduct": r"""
        communicat, personality, persona\b, tone\b, repl(y|ies), respon(se|ding) (style|format|language|limit),
        output (style|limit), behaviou?r(al)? (rule|guid|expect), etiquette, conduct, boundaries, guardrail,
        ^\W*safety( rules)?$, (agent|ai|pr|git) safety, ask first, ^\W*approvals?\b, philosoph, mindset,
        core values, reminder, first message, read (this )?first, start here,
        before (you )?(start|begin|edit|work|making), role\b, tool (usage|use)\b, skills? (activation|routing),
        ^scope$, decision.(making|framework), escalat, pre-?commit checklist,
        (agent|assistant|ai) (rule|behav|guid|instr|polic|work|conduct), working (style|agreement),
        non.negotiable, (golden|hard) rules?\b,
        definition of done, session completion, complet(e|ing) a task, planning, boy scout, verhalten,
        kommunikation, comportam, comunica, поведени, общени, 沟通, 回复(语言|风格|要求), 交流, 行为(准则|规范),
        角色, 哲学, 理念, 安全约束, 応答, 会話, コミュニケーション, 心構え, 行動, 役割, 응답, 소통, 역할, 행동""",
    "ban": r"""
        never\b, don['’]?ts?\b, do not\b, not to\b, forbidden, prohibit, banned, off.limits, not allowed, must not,
        verbot, prohibid, proibid, interdit, vietat, запре, нельзя, 禁止, 严禁, 금지, ⛔, 🚫""",
    "rules": r"""
        rules?\b, guideline, guidance, principle, critical, important, mandatory, essential, must\b, always,
        required, polic(y|ies), practice, constraint, invariant, gotcha, pitfall, caveat, mistake, warning,
        notes?\b, tips?\b, checklist, review, workflow, process\b, general, expectation, requirement, instruction,
        contribut, security, bite, style\b, convention, standards?\b, discipline,
        konvention, stil\b, convenci, convenç,
        estilo, padr(ão|ões), стиль, соглашени, 規約, 컨벤션, regel, richtlinie, hinweis, wichtig, reglas?,
        regras?, règles?, princip, diretriz, правил, принцип, важн, 规则, 規則, 规范, 原则, 原則, 约束, 注意, 重要,
        要求, 工作流, 准则, ルール, 方針, 制約, 制限, 必須, ガイドライン, ワークフロー, 규칙, 원칙, 주의, 중요,
        지침, 필수""",
    "code": r"""
        cod(e|ing) (style|standard|convention|quality|guid|rule|principle|pattern|organi|comment|practice), coding,
        naming, idiom, (anti-?)?patterns?\b, error handling, exception, logging, imports?\b, typing, types?\b,
        type (safety|hint|annot), comments?\b, docstring, async, concurren, thread, performance, compatib,
        breaking change, deprecat, public api, api design, refactor, writing code, implementation, bug ?fix,
        fixing a bug, new features?\b, 代码(风格|规范|质量|修改|约定), 编码, 命名, 错误处理, 注释, 日志, 性能,
        コーディング, コード(スタイル|規約|品質), エラー(処理|ハンドリング), 実装, 코딩, 코드 (스타일|품질|컨벤션),
        네이밍""",
    "tests": r"""
        \w*test(s|ing|en|es)?\b, tdd\b, e2e\b, coverage, fixture, mock, (^|updat\w+ )snapshots\b, specs\b,
        prueba, тест, 测试, 測試, テスト, 테스트""",
    "verify": r"""
        build(s|ing)?\b, lint, format(ting|ter)\b, type.?check, verif, validat(e|ing)\b, validation$, compil,
        checks?\b, quality, commands?$, commands? (ref|\(), clippy, pre-?commit, befehle, comandos, commandes,
        команд, сборк, 构建, 编译, (常用|开发|基本)命令, ^命令, 验证, 检查, 格式化, ビルド, コマンド, 検証, 品質,
        빌드, 명령어, 검증""",
    "commit": r"""
        commit, git\b, branch, worktree, version control, vcs\b, коммит, ветк, 提交, 分支, コミット, ブランチ,
        커밋, 브랜치""",
    "pr": r"""
        prs?\b, pull.?request, merge request, submitting, review (comment|feedback|bot|thread),
        automated (code )?review, プルリク, 合并请求, 풀 리퀘스트""",
    "docs": r"""
        docs?\b, document(ation|ing)\b, readme, markdown, writing (style|standard), prose, terminology, dokument,
        documenta[cç], документ, 文档, 文檔, ドキュメント, 文書, 문서""",
    "changelog": r"""
        change.?log, changeset, release notes, news fragment, 变更日志, 更新日志, 変更履歴, 변경 (이력|로그)""",
    "deps": r"""
        dependenc, package manage, lock.?file, upgrading packages, abhängigkeit, dependên, dépendance, зависимост,
        依赖, 依存, パッケージ管理, 의존성""",
    "ci": r"""
        ci\b, github (actions|workflows), continuous integration, 持续集成""",
    "task": r"""
        set.?up\b, install, prerequisite, getting started, quick.?start, environment, docker, running\b,
        common tasks, einrichtung, instala, установк, 安装, 环境, 本地开发, セットアップ, 環境, 설치, 환경""",
    "recipe": r"""
        releas(e|es|ing)\b(?! (note|timing)), publish, deploy, debug, troubleshoot, issues?\b, labels?\b, triage,
        benchmark, profiling, how to\b, adding\b, add (a|new)\b, creating (a|new)\b, recipe, faq\b, external doc,
        further doc, despliegue, 部署, 发布, 调试, 故障, 排查, 新增, 添加, デプロイ, リリース, デバッグ, トラブル,
        追加, 배포, 추가, 디버깅""",
    "overview": r"""
        ^\W*(project |repository |repo )?(overview|summary|status|context|purpose|goals?|snapshot)$, ^about\b,
        ^what (is|this), ^project$, projektübersicht, visão geral, 项目(概述|简介|定位), プロジェクト概要,
        프로젝트 개요""",
    "reference": r"""
        overview, (project|repo(sitory)?) snapshot, architect, structure, layout, director(y|ies), folders?\b,
        organi[sz]ation,
        (tech(nology)? )?stack\b, components?\b, modules?\b, packages\b, crates\b, key (files|concepts),
        concepts?\b, glossary, about\b, what (is|this), how it, flows?\b, reference, resources\b, links\b, further,
        see also, contents\b, map\b, features\b, endpoints, schema, variables, configuration, background, history,
        roadmap, external, additional, überblick, übersicht, architektur, \w*struktur, arquite, estru(c)?tura,
        visão geral, resumen, módulos, aperçu, архитектур, структур, обзор, 概述, 概览, 简介, 定位, 架构, 架構,
        结构, 目录, 模块, 技术栈, 数据流, 环境变量, 参考, 概要, アーキテクチャ, 構成, 構造, ディレクトリ, スタック,
        目次, 環境変数, 개요, 아키텍처, 구조, 스택, 디렉토리""",
}
_SENTENCES = {
    "conduct": r"""
        ask(ing)? (the |a |for |me\b|before|first|if|whether|which|what), (or|and|then|without|always) ask,
        (if|when) asked, (unless|until|only (if|when|after)) (\w+ ){0,2}(asks?|says?|tells?)\b,
        (the |a )?(user|human|maintainer)(['’]s)? (explicit|request|say|tell|instruct|approv|confirm),
        (with|from|tell|inform|notify) the (user|human), permission (from|first),
        (get|without|for|needs?|requires?|explicit|after) (\w+ )?approval,
        without (\w+ )?(permission|confirm|consent), confirm(ation)? (before|with|first), wait for (\w+ )?confirm,
        (explicitly|unless) (\w+ )?(request|told|instruct|asked), clarif(y|ication), autonomously,
        explicit (instruction|permission|request|consent),
        when (in doubt|unsure|uncertain), (answer|respond|reply|speak|communicate) (only )?in\b,
        (your|keep) (\w+ )?(answers|responses|replies), ^\W*be (\w+ )?(concise|brief|honest|direct|kind|polite),
        you are an?\b, (don['’]t|do not|never) (guess|assume|claim|fabricate|invent),
        (commit|expose|leak|print|hard.?code|share|log)\w* (\w+ ){0,3}(secrets|credentials|api keys), destructive,
        production (data|server|system|env), force.push, rm -rf, nachfragen, rückfrage, antworte, pregunta,
        responde\b, pergunt, responda, aprobación, aprovação, demande[rz], répond, спроси, спрашивай, отвечай,
        разрешени, 询问, (就|先|请)提问, (用户|人工)(确认|同意|许可|明确|要求), 征得, 未经,
        (中文|英文)(回复|回答|交流|沟通),
        (日本語|英語)で(回答|応答|返答|会話|話), ユーザー(に|の)(確認|許可|承認|指示), 許可なく, 勝手に,
        (한국어|한글)로 (답|응답|대화), 사용자(에게|의)? ?(확인|승인|허락|요청)""",
    "everywhere": r"""
        (every|each|any) (\w+ )?(task|session|change|pr)\b, all (\w+ )?changes (must|should|need), tests to pass,
        run (the |all )?tests (after|before|when), idiomatic, idioms,
        before (you )?(start|begin|finish|complet|making|commit|push|submit|finaliz|consider|claim|declar),
        before (writing|editing|changing|implementing), end of (a|the|each|every) (task|session),
        (follow|match|mimic|check|respect)\w* (\w+ ){0,2}(existing|surrounding|neighbou?ring|sibling),
        keep (changes|diffs|it simple), (minimal|smallest|simplest|surgical) (\w+ )?(change|diff|solution|fix),
        unrelated (change|code|file|refactor|issue|clean), over.?engineer, root cause, yagni\b,
        每次(修改|任务|改动), 所有(修改|改动|变更), 現有, 现有的?(代码|风格|模式|实现), 既存の(コード|パターン),
        作業(前|開始|完了), 모든 (변경|작업), 작업 (전|완료)""",
    "order": r"""
        must\b, never\b, always\b, should\b, don['’]t\b, do not\b, avoid\b, prefer\b, instead of, rather than,
        required\b, make sure, ensure\b, needs? to\b, forbidden, prohibited, not allowed,
        (^|[-*.:;—] |\n)\W*(use|keep|add|put|place|write|follow|run|update|treat|leave|check|call|make|no|only)\b,
        muss, müssen, immer\b, niemals, nicht\b, sollte, siempre, nunca, debe, sempre, deve, não\b, toujours,
        jamais, doit, всегда, никогда, долж, нельзя, используй, ❌, ✅, ⚠, 必须, 必須, 禁止, 不要, 不得, 不能,
        不可, 应该, 应当, 务必, 避免, 优先, 始终, 只需, 必跑, 必ず, すること, ないこと, ください, べき, 반드시,
        금지, 해야, 하지 (마|않), 할 것, 항상""",
    "tests": r"""
        \w*tests?\b, testing\b, tdd\b, fixtures?\b, mock, prueba, testes?\b, тест, 测试, 測試, テスト, 테스트""",
    "ban": r"""
        never\b, don['’]t\b, do not\b, must not\b, forbidden, niemals, nunca, jamais, никогда, 禁止, 不要, 不得,
        금지""",
    "toolchain": r"""
        virtual ?env, venv, activate, package manager, nvm, toolchain, 虚拟环境, 包管理, 仮想環境, 가상 ?환경""",
    "checks": r"""
        tests?\b, lint, checks?\b, format, 测试, 检查, テスト, 테스트""",
    "with-change": r"""
        (add|write|include|update|need|require|have|with)\w* (\S+ ){0,4}tests?\b, (must|should) be (\w+ )?tested,
        regression test, failing test, tdd\b, tests? first, (添加|编写|补充|新增).{0,8}测试,
        テストを(追加|書|作成), 테스트를? (추가|작성)""",
    "commit": r"""
        commit(s|ting)?\b, (feature|main|master|new|release|base) branch, rebas, коммит, 提交, 分支, コミット,
        ブランチ, 커밋, 브랜치""",
    "pr": r"""
        prs?\b, pull requests?\b, merge requests?\b, プルリク""",
    "message": r"""
        commit (message|subject|title|format), conventional commit, co-authored-by, 提交(信息|消息), コミットメッセージ,
        커밋 메시지""",
    "ci": r"""
        github (actions?|workflows?)\b, workflow files?\b""",
    "editing": r"""
        edit, modif, touch, chang(e|ing)\b, generated, working (in|on|with), 修改, 编辑, 編集, 変更, 수정""",
    "docs": r"""
        documentation\b, docs\b, readme\b, dokumentation, documenta[cç], документаци, 文档, ドキュメント, 문서""",
    "changelog": _HEADINGS["changelog"],
    "deps": r"""
        dependenc(y|ies)\b(?! inject| direction| graph), lock.?files?\b,
        依赖(包|版本), 依存(関係|パッケージ), 의존성""",
    "code": r"""
        functions?\b, methods?\b, class(es)?\b, variables?\b, imports?\b, comments?\b, docstrings?\b, types?\b,
        enums?\b, interfaces?\b, structs?\b, exceptions?\b, parameters?\b, constants?\b, indent, naming\b,
        (camel|snake_|pascal)case, async\b, null\b, loops?\b, funktion, funci[oó]n, funç, fonction, функци, 函数,
        变量, 注释, 类型, 関数, 変数, コメント, 함수, 변수, 주석""",
}
_VERBS = frozenset(
    """
    accept aim annotate apply assert be break bump catch choose clean cover create declare define delete describe
    design document drop emit enable encode explain export expose extend extract favor favour fix focus gate give
    group guard handle implement import include inject limit load log look maintain mark match migrate minimize
    mirror mock move name omit optimize organize pass pick pin preserve prioritize propagate provide raise read
    record refactor regenerate register reject remember remove rename replace report respect return reuse review route
    scope search see separate set skip sort split start stay stick stop store think throw try validate verify wait wrap
    """.split()  # noqa: SIM905
)
_LANGUAGES = {
    r"c#|csharp": "cs",
    r"c\+\+": "cc cpp h hpp",
    r"css|scss": "css scss",
    r"dart|flutter": "dart",
    r"elixir": "ex exs",
    r"go|golang": "go",
    r"java": "java",
    r"javascript|typescript|react|vue|svelte|js|ts": "js jsx mjs cjs ts tsx mts vue svelte",
    r"kotlin": "kt kts",
    r"objective-c|objc": "m mm h",
    r"php": "php",
    r"python": "py pyi",
    r"ruby": "rb",
    r"rust": "rs",
    r"sql": "sql",
    r"swift|swiftui": "swift",
}


def of_heading(title: str) -> set[str]:
    """Return the topics of a heading."""
    return {topic for topic, words in _HEADINGS.items() if _pattern(words).search(title)}


def of_sentences(prose: str, among: Iterable[str] = _SENTENCES) -> set[str]:
    """Return the topics of running text, `among` these. The longer it is, the more often it must name one."""
    prose = re.sub(r"[ \t]+", " ", re.sub(r"(?<=[\w,])\n *(?=[a-z])", " ", prose.replace("**", "")))
    least = 1 + len(prose.encode()) // _BYTES_A_WORD
    counts = {topic: len(_pattern(_SENTENCES[topic]).findall(prose)) for topic in among}
    if "order" in counts:
        counts["order"] += sum(word.lower() in _VERBS for word in re.findall(_FIRST_WORD, prose))
    return {topic for topic, count in counts.items() if count >= least}


def suffixes_of(title: str) -> list[str]:
    """Return the file suffixes of the programming languages that a heading names."""
    named = (listed for name, listed in _LANGUAGES.items() if re.search(rf"(?ai)(?<![\w.])(?:{name})(?![\w#+])", title))
    return [suffix for listed in named for suffix in listed.split()]


@cache
def _pattern(words: str) -> re.Pattern[str]:
    choices = re.split(r",\s+", words.strip())
    spaced = [choice for choice in choices if not re.search("[\u2600-\ud7af🚫]", choice)]
    unspaced = [choice for choice in choices if choice not in spaced]
    # A word in Latin letters may stand right beside Chinese, so only such letters can be part of it.
    latin = "|".join(spaced).replace(r"\b", "(?![a-zà-ÿ])").replace(r"\w*", "[a-z]*")
    return re.compile("|".join([f"(?<![a-zà-ÿа-я])(?:{latin})", *unspaced]), re.IGNORECASE)
