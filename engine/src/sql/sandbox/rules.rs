//! What a user's SQL may not do.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rusqlite::Connection;
use rusqlite::hooks::{Action, AuthAction, AuthContext, Authorization};

use super::Guard;

/// The runtime's tables start with this.
pub(super) const RESERVED: &str = "__baton";

pub(super) const DENIED: &str = "replicated SQL may not use transactions, PRAGMA, ATTACH, ANALYZE, REINDEX, \
                                 or temporary or virtual tables";

/// What the authorizer is not told of: foreign keys and new names, and whole tables that are copied.
pub(super) fn check_text(sql: &str) -> Result<(), &'static str> {
    if mentions(sql, RESERVED) {
        Err("names that hold __baton are reserved")
    } else if sql.contains('\0') {
        Err("SQL text may not hold a NUL character")
    } else if ["initially", "deferred", "deferrable"].iter().all(|word| mentions(sql, word)) {
        // They are checked at the commit, which many writes share.
        Err("foreign keys may not be deferred")
    } else {
        Ok(())
    }
}

/// `word` is in lower case, and matches in any.
fn mentions(sql: &str, word: &str) -> bool {
    let (sql, word) = (sql.as_bytes(), word.as_bytes());
    memchr::memchr2_iter(word[0], word[0].to_ascii_uppercase(), sql)
        .any(|start| sql[start..].get(..word.len()).is_some_and(|found| found.eq_ignore_ascii_case(word)))
}

pub(super) fn install(db: &mut Connection, guard: &Arc<Guard>) -> rusqlite::Result<()> {
    let authorized = guard.clone();
    db.authorizer(Some(move |context: AuthContext<'_>| {
        if authorized.confined.load(Relaxed) { authorize(&context, &authorized) } else { Authorization::Allow }
    }))?;
    let watched = guard.clone();
    db.update_hook(Some(move |_: Action, _: &str, _: &str, rowid: i64| {
        if rowid == i64::MAX {
            watched.used_last_rowid.store(true, Relaxed);
        }
    }))
}

fn authorize(context: &AuthContext<'_>, guard: &Guard) -> Authorization {
    let defining = guard.defining.load(Relaxed);
    let allowed = match context.action {
        // A table's place in the file is no part of the replicated state.
        AuthAction::Read { table_name: "sqlite_master", column_name: "rootpage" } => return Authorization::Ignore,
        AuthAction::Read { table_name, .. } => !table_name.eq_ignore_ascii_case("dbstat"),
        // The hook on rowids does not see SQLite's own tables.
        AuthAction::Insert { table_name: "sqlite_sequence" }
        | AuthAction::Update { table_name: "sqlite_sequence", column_name: "ROWID" } => false,
        AuthAction::Insert { .. } => context.database_name != Some("temp"),
        AuthAction::Select
        | AuthAction::Recursive
        | AuthAction::Function { .. }
        | AuthAction::Update { .. }
        | AuthAction::Delete { .. } => true,
        AuthAction::CreateTable { .. }
        | AuthAction::CreateIndex { .. }
        | AuthAction::CreateView { .. }
        | AuthAction::CreateTrigger { .. }
        | AuthAction::AlterTable { .. }
        | AuthAction::DropTable { .. }
        | AuthAction::DropIndex { .. }
        | AuthAction::DropView { .. }
        | AuthAction::DropTrigger { .. } => {
            guard.defining.store(true, Relaxed);
            context.database_name != Some("temp")
        }
        // CREATE INDEX and ALTER TABLE use these inside.
        AuthAction::Reindex { .. } | AuthAction::Pragma { pragma_name: "quick_check", .. } => defining,
        _ => false,
    };
    if allowed { Authorization::Allow } else { Authorization::Deny }
}
