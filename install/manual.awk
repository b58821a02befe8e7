# Completes a manual page from a program's --help, so that the two cannot differ. In the template,
# the lines @SYNOPSIS@, @COMMANDS@ and @OPTIONS@ stand for what the help says.
# Usage: awk -v program=NAME -v build=FOLDER -v version=X -f manual.awk TEMPLATE

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

# Words in capitals are for the user to replace, so they are in italics.
function styled(text) {
    text = roff(text)
    gsub(/[A-Z]+/, "\\fI&\\fB", text)
    return "\\fB" text "\\fR"
}

# Fills help[1..], and returns the count of lines.
function read_help(command,    call, count, line) {
    call = build "/" program " " command " --help"
    while ((call | getline line) > 0)
        help[++count] = line
    if (close(call) != 0 || !count) {
        print "manual.awk: `" call "` failed" >"/dev/stderr"
        exit 1
    }
    help[++count] = ""
    return count
}

# A form is a line of the usage, and the summary below it.
function read_forms(    count, i, words) {
    count = read_help("")
    for (i = 1; i <= count; i++) {
        if (index(help[i], "  " program " ") != 1)
            continue
        split(help[i], words, " ")
        usage[++forms] = substr(help[i], 3)
        name[forms] = words[2] ~ /^[a-z]/ ? words[2] : ""
        while (help[i + 1] ~ /^      [^ ]/)
            summary[forms] = summary[forms] roff(substr(help[++i], 7)) "\n"
    }
}

# An option and its value stand two blanks or more from their meaning.
function option_text(line,    is_new) {
    is_new = line ~ /^  (    )?-/
    sub(/^ +/, "", line)
    if (!is_new)
        return roff(line) "\n"
    if (!match(line, /  +/))
        return ".TP\n" styled(line) "\n"
    return ".TP\n" styled(substr(line, 1, RSTART - 1)) "\n" roff(substr(line, RSTART + RLENGTH)) "\n"
}

function add_group(form, heading, text,    key) {
    key = heading "\n" text
    if (!(key in group_of)) {
        group_of[key] = ++groups
        title[groups] = roff(heading)
        options[groups] = text
    }
    takers[group_of[key]]++
    takes[form, group_of[key]] = 1
}

function read_groups(form,    count, i, heading, text) {
    count = read_help(name[form])
    for (i = 1; i < count; i++) {
        if (help[i] !~ /^[^ ].*:$/ || help[i + 1] !~ /^ +-/)
            continue
        heading = substr(help[i], 1, length(help[i]) - 1)
        for (text = ""; help[i + 1] != ""; i++)
            text = text option_text(help[i + 1])
        add_group(form, heading, text)
    }
}

function print_synopsis(    form) {
    for (form = 1; form <= forms; form++)
        print styled(usage[form]) "\n.br"
}

# Each command, with the options that are its alone.
function print_commands(    form, group) {
    for (form = 1; form <= forms; form++) {
        if (summary[form] == "")
            continue
        printf ".SS \"%s\"\n%s", styled(usage[form]), summary[form]
        for (group = 1; group <= groups; group++)
            if (takes[form, group] && takers[group] == 1)
                printf "%s", options[group]
    }
}

function takers_text(group,    form, text, left) {
    left = takers[group]
    if (left == forms)
        return "every command"
    for (form = 1; form <= forms; form++) {
        if (!takes[form, group])
            continue
        text = text (name[form] == "" ? "the form without a command" : styled(name[form]))
        text = text (--left > 1 ? ", " : left ? " and " : "")
    }
    return text
}

function print_shared_options(    group) {
    for (group = 1; group <= groups; group++)
        if (takers[group] > 1)
            printf ".SS \"%s\"\nFor %s.\n%s", title[group], takers_text(group), options[group]
}

BEGIN {
    read_forms()
    for (form = 1; form <= forms; form++)
        read_groups(form)
}

$0 == "@SYNOPSIS@" { print_synopsis(); next }
$0 == "@COMMANDS@" { print_commands(); next }
$0 == "@OPTIONS@" { print_shared_options(); next }
{ gsub(/@VERSION@/, version); print }
