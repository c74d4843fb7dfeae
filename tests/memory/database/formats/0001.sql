BEGIN TRANSACTION;
CREATE TABLE admissions (
	limit_name TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (limit_name, user_id, run_id)
);
INSERT INTO "admissions" VALUES('messages','local:ana','fe986be3506168bb',1.79875011810994887354e+09);
INSERT INTO "admissions" VALUES('messages','local:ana','fe98867568e2a064',1.79875011813831520079e+09);
INSERT INTO "admissions" VALUES('messages','local:ana','fe98eef6d43b8b3d',1.7987501182260251045e+09);
INSERT INTO "admissions" VALUES('messages','local:ben','fe98fdb361ad4c0e',1.79875011824562072758e+09);
INSERT INTO "admissions" VALUES('messages','local:cleo','fe990999e7f41f3e',1.79875011826163387291e+09);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	question TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	saved FLOAT NOT NULL
);
CREATE TABLE approvals (
	id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	step TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	place TEXT NOT NULL, 
	request JSON NOT NULL, 
	review JSON NOT NULL, 
	status TEXT NOT NULL, 
	decided_by JSON, 
	created FLOAT NOT NULL, 
	expires FLOAT, 
	due FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('9b9cab5cf238e19e','fe98867568e2a064','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}','{"votes":[{"id":"local:lead","name":"lead"}]}','approve','{"id":"local:lead","name":"lead"}',1.7987501181461873055e+09,4.95235011814618682852e+09,NULL);
INSERT INTO "approvals" VALUES('6998b3fb94689432','fe98eef6d43b8b3d','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}','{"recent":["2026-12-31 20:48 UTC, approved: Refund 3.0? "]}','pending',NULL,1.79875011822992515566e+09,4.95235011822992515556e+09,4.95235011822992515556e+09);
CREATE TABLE askers (
	place TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	since FLOAT NOT NULL, 
	last_seen FLOAT NOT NULL, 
	PRIMARY KEY (place, user_id)
);
INSERT INTO "askers" VALUES('local:main','local:ana',1.79875011808089828486e+09,1.79875011822240352633e+09);
INSERT INTO "askers" VALUES('local:shirts','local:ben',1.7987501182425215244e+09,1.7987501182425215244e+09);
INSERT INTO "askers" VALUES('local:jam','local:cleo',1.79875011825803089141e+09,1.79875011826771593094e+09);
CREATE TABLE asks (
	id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	step TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	question JSON NOT NULL, 
	status TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	expires FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "asks" VALUES('cea98e1477f5556e','fe98fdb361ad4c0e','/size#1/ask#1','local','local:shirts','local:ben','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','open',1.79875011824902224536e+09,4.95235011825020217911e+09);
CREATE TABLE audit (
	id INTEGER NOT NULL, 
	time FLOAT NOT NULL, 
	approval_id TEXT NOT NULL, 
	asker_id TEXT NOT NULL, 
	event TEXT NOT NULL, 
	person_id TEXT NOT NULL, 
	person_name TEXT NOT NULL, 
	action TEXT NOT NULL, 
	arguments JSON NOT NULL, 
	detail TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "audit" VALUES(1,1.79875011814944982526e+09,'9b9cab5cf238e19e','local:ana','requested','local:ana','ana','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(2,1.79875011818169188498e+09,'9b9cab5cf238e19e','local:ana','approved','local:lead','lead','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(3,1.79875011821291613586e+09,'9b9cab5cf238e19e','local:ana','result','','','node:review','{"amount":3.0,"note":""}','done');
INSERT INTO "audit" VALUES(4,1.79875011823105430608e+09,'6998b3fb94689432','local:ana','requested','local:ana','ana','node:review','{"amount":40.0,"note":"\u00e9"}','');
INSERT INTO "audit" VALUES(5,1.79875011829892849919e+09,'','local:cleo','pressed','local:sam','sam','hand-over:reply','{}','');
CREATE TABLE cached_answers (
	"key" TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires FLOAT NOT NULL, 
	PRIMARY KEY ("key"), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
CREATE TABLE checkpoints (
	id INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	value JSON, 
	PRIMARY KEY (id), 
	FOREIGN KEY(run_id) REFERENCES runs (id)
);
INSERT INTO "checkpoints" VALUES(1,'fe986be3506168bb','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(2,'fe986be3506168bb','/triage#1','node','{"changed":{"response":"echo: hello"},"to":["END"],"ms":1}');
INSERT INTO "checkpoints" VALUES(3,'fe98867568e2a064','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(4,'fe98867568e2a064','/triage#1','node','{"action":"refund","changed":{"amount":3.0,"note":""},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(5,'fe98867568e2a064','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}');
INSERT INTO "checkpoints" VALUES(6,'fe98867568e2a064','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(7,'fe98867568e2a064','/review#1/approval#1!decision','decision','{"action":"approve"}');
INSERT INTO "checkpoints" VALUES(8,'fe98867568e2a064','/review#1/approval#1!taken','attempt',NULL);
INSERT INTO "checkpoints" VALUES(9,'fe98867568e2a064','/review#1','node','{"action":"approve","grant":{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""},"step":"/review#1/approval#1"},"to":["pay"],"ms":1}');
INSERT INTO "checkpoints" VALUES(10,'fe98867568e2a064','/pay#1!attempt1','attempt',NULL);
INSERT INTO "checkpoints" VALUES(11,'fe98867568e2a064','/pay#1!attempt1!result','result','{"approval":"/review#1/approval#1","result":"done"}');
INSERT INTO "checkpoints" VALUES(12,'fe98867568e2a064','/pay#1!attempt1!end','attempt','{"result":{"changed":{"response":"Paid 3"}}}');
INSERT INTO "checkpoints" VALUES(13,'fe98867568e2a064','/pay#1','node','{"changed":{"response":"Paid 3"},"to":[],"ms":10}');
INSERT INTO "checkpoints" VALUES(14,'fe98eef6d43b8b3d','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(15,'fe98eef6d43b8b3d','/triage#1','node','{"action":"refund","changed":{"amount":40.0,"note":"\u00e9"},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(16,'fe98eef6d43b8b3d','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}');
INSERT INTO "checkpoints" VALUES(17,'fe98eef6d43b8b3d','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(18,'fe98fdb361ad4c0e','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(19,'fe98fdb361ad4c0e','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(20,'fe98fdb361ad4c0e','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(21,'fe98fdb361ad4c0e','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(22,'fe990999e7f41f3e','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(23,'fe990999e7f41f3e','/triage#1','node','{"changed":{"response":"echo: Where is my quokkaberry jam?"},"to":["END"],"ms":0}');
CREATE TABLE documents (
	source TEXT NOT NULL, 
	collection TEXT NOT NULL, 
	title TEXT NOT NULL, 
	link TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	"indexed" FLOAT NOT NULL, 
	PRIMARY KEY (source)
);
CREATE TABLE handovers (
	id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	platform TEXT NOT NULL, 
	is_open BOOLEAN NOT NULL, 
	body JSON NOT NULL, 
	created FLOAT NOT NULL, 
	due FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "handovers" VALUES('9eeb676cfc8b4a12','local:jam','local:cleo','local',1,'{"id":"9eeb676cfc8b4a12","conversation":"local:jam","place":"local:jam","audience":"local:jam","link":"","customer":{"id":"local:cleo","name":"cleo"},"card_place":"local:jam","reason":"the customer asks for a person","summary":["  Customer: Where is my quokkaberry jam?","  Bot: echo: Where is my quokkaberry jam?","  Customer: I want to talk to a person"],"question":"Where is my quokkaberry jam?","created":1798750118.2747197,"asked":0.0,"status":"taken","thread":"local:jam","owner":{"id":"local:sam","name":"sam"},"answer":"On its way.","silent_until":4952350118.296921,"due":4952350118.296921}',1.79875011827471971512e+09,4.95235011829692077641e+09);
CREATE TABLE inbox (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	body JSON NOT NULL, 
	status TEXT NOT NULL, 
	user_id TEXT, 
	attempts INTEGER NOT NULL, 
	sent FLOAT, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "inbox" VALUES(1,'local:fe9846ef600675bc','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79875011808097934719e+09);
INSERT INTO "inbox" VALUES(2,'local:fe9886e3b476ccbd','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79875011813396883013e+09);
INSERT INTO "inbox" VALUES(3,'0d762ea678c845a3f044714a25d05ada','local:presses','local:9b9cab5cf238e19e','press','{}','done','local:lead',0,NULL,1.79875011817206025121e+09);
INSERT INTO "inbox" VALUES(4,'resume:0dbe235e05b1d640','local:turns','local:main','resume','{}','done',NULL,0,NULL,1.79875011818898987775e+09);
INSERT INTO "inbox" VALUES(5,'local:fe98e6b5d8d5d990','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79875011822244596478e+09);
INSERT INTO "inbox" VALUES(6,'local:fe98f23259fd0088','local:turns','local:shirts','resume','{}','done','local:ben',0,NULL,1.7987501182425582409e+09);
INSERT INTO "inbox" VALUES(7,'local:fe99021cbb520cfc','local:turns','local:jam','resume','{}','done','local:cleo',0,NULL,1.79875011825807261467e+09);
INSERT INTO "inbox" VALUES(8,'local:fe9912abcbbde9e9','local:turns','local:jam','message','{}','done','local:cleo',0,NULL,1.79875011826775598527e+09);
INSERT INTO "inbox" VALUES(9,'26a4548b7c18edbb54461a43383f3bee','local:presses','local:9eeb676cfc8b4a12','press','{}','done','local:sam',0,NULL,1.79875011829166603092e+09);
CREATE TABLE logins (
	"key" TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	user JSON NOT NULL, 
	expires FLOAT NOT NULL, 
	PRIMARY KEY ("key")
);
CREATE TABLE marks (
	name TEXT NOT NULL, 
	value FLOAT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "marks" VALUES('first_start:local',1.79875011807088136667e+09);
CREATE TABLE memories (
	message_id INTEGER NOT NULL, 
	embedder TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (message_id)
);
CREATE TABLE messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation TEXT NOT NULL, 
	turn INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	role TEXT NOT NULL, 
	text TEXT NOT NULL, 
	call JSON, 
	call_id TEXT, 
	author TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	external_id TEXT, 
	created FLOAT NOT NULL
);
INSERT INTO "messages" VALUES(1,'local:main',1,'fe986be3506168bb','local:ana','user','hello',NULL,NULL,'ana','local:main',NULL,1.79875011810239124297e+09);
INSERT INTO "messages" VALUES(2,'local:main',1,'fe986be3506168bb','local:ana','assistant','echo: hello',NULL,NULL,'','local:main',NULL,1.79875011811905503268e+09);
INSERT INTO "messages" VALUES(3,'local:main',2,'fe98867568e2a064','local:ana','user','refund 3',NULL,NULL,'ana','local:main',NULL,1.79875011813631606105e+09);
INSERT INTO "messages" VALUES(4,'local:main',2,'fe98867568e2a064','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79875011815097260482e+09);
INSERT INTO "messages" VALUES(5,'local:main',4,'fe98867568e2a064','local:ana','assistant','Paid 3',NULL,NULL,'','local:main',NULL,1.79875011821684360506e+09);
INSERT INTO "messages" VALUES(6,'local:main',5,'fe98eef6d43b8b3d','local:ana','user','refund 40 é',NULL,NULL,'ana','local:main',NULL,1.79875011822438216207e+09);
INSERT INTO "messages" VALUES(7,'local:main',5,'fe98eef6d43b8b3d','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79875011823147892952e+09);
INSERT INTO "messages" VALUES(8,'local:shirts',6,'fe98fdb361ad4c0e','local:ben','user','a shirt',NULL,NULL,'ben','local:shirts',NULL,1.79875011824425768856e+09);
INSERT INTO "messages" VALUES(9,'local:shirts',6,'fe98fdb361ad4c0e','local:ben','assistant','Which size?',NULL,NULL,'','local:shirts',NULL,1.79875011825153326983e+09);
INSERT INTO "messages" VALUES(10,'local:jam',7,'fe990999e7f41f3e','local:cleo','user','Where is my quokkaberry jam?',NULL,NULL,'cleo','local:jam',NULL,1.79875011826000428204e+09);
INSERT INTO "messages" VALUES(11,'local:jam',7,'fe990999e7f41f3e','local:cleo','assistant','echo: Where is my quokkaberry jam?',NULL,NULL,'','local:jam',NULL,1.79875011826411032676e+09);
INSERT INTO "messages" VALUES(12,'local:jam',8,'fe991bb83f7a957c','local:cleo','user','I want to talk to a person',NULL,NULL,'cleo','local:jam',NULL,1.79875011827254128451e+09);
INSERT INTO "messages" VALUES(13,'local:jam',9,'','local:cleo','assistant','On its way.',NULL,NULL,'staff','local:jam',NULL,1.7987501182979710102e+09);
CREATE TABLE outbox (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	queue TEXT NOT NULL, 
	lane TEXT NOT NULL, 
	turn INTEGER, 
	user_id TEXT, 
	kind TEXT NOT NULL, 
	body JSON NOT NULL, 
	target JSON, 
	posted JSON NOT NULL, 
	problem TEXT, 
	status TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	UNIQUE ("key")
);
INSERT INTO "outbox" VALUES(1,'fe9877c727e46430','local:letters','local:main',1,'local:ana','post','{"text":"echo: hello"}',NULL,'["fe9877c727e46430-0"]',NULL,'sent',1.79875011811785483358e+09);
INSERT INTO "outbox" VALUES(2,'9b9cab5cf238e19es','local:letters','local:main',2,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"9b9cab5cf238e19e:withdraw"}]}',NULL,'["9b9cab5cf238e19es-0"]',NULL,'sent',1.79875011815089082723e+09);
INSERT INTO "outbox" VALUES(3,'9b9cab5cf238e19e','local:letters','local:main',2,'local:ana','post','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Expires 2126-12-07 20:48 UTC","buttons":[{"label":"Approve","id":"9b9cab5cf238e19e:approve:0","style":"primary"},{"label":"Reject","id":"9b9cab5cf238e19e:reject:0","style":"danger"},{"label":"Edit","id":"9b9cab5cf238e19e:edit:0"}]}',NULL,'["9b9cab5cf238e19e-0"]',NULL,'sent',1798750118.15436);
INSERT INTO "outbox" VALUES(4,'fe98babd5a6f60a4','local:letters','local:main',NULL,'local:ana','edit','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Approved by lead (local:lead)"}','"9b9cab5cf238e19e"','[]',NULL,'sent',1.79875011818368411064e+09);
INSERT INTO "outbox" VALUES(5,'fe98ce49430f31d5','local:letters','local:main',NULL,'local:ana','edit','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided."}','"9b9cab5cf238e19es"','[]',NULL,'sent',1.79875011818884634976e+09);
INSERT INTO "outbox" VALUES(6,'fe98daf5479c36dd','local:letters','local:main',4,'local:ana','post','{"text":"Paid 3"}',NULL,'["fe98daf5479c36dd-0"]',NULL,'sent',1.79875011821674346927e+09);
INSERT INTO "outbox" VALUES(7,'6998b3fb94689432s','local:letters','local:main',5,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"6998b3fb94689432:withdraw"}]}',NULL,'["6998b3fb94689432s-0"]',NULL,'sent',1.79875011823140811915e+09);
INSERT INTO "outbox" VALUES(8,'6998b3fb94689432','local:letters','local:main',5,'local:ana','post','{"text":"Approval needed: Refund 40.0? \u00e9\nAsked by: ana (local:ana)\n  amount = 40.0\n  note = \"\u00e9\"\nTheir recent requests:\n  2026-12-31 20:48 UTC, approved: Refund 3.0? ","verbatim":true,"status":"Expires 2126-12-07 20:48 UTC","buttons":[{"label":"Approve","id":"6998b3fb94689432:approve:0","style":"primary"},{"label":"Reject","id":"6998b3fb94689432:reject:0","style":"danger"},{"label":"Edit","id":"6998b3fb94689432:edit:0"}]}',NULL,'["6998b3fb94689432-0"]',NULL,'sent',1.79875011823319363589e+09);
INSERT INTO "outbox" VALUES(9,'cea98e1477f5556e','local:letters','local:shirts',6,'local:ben','post','{"text":"Which size?"}',NULL,'["cea98e1477f5556e-0"]',NULL,'sent',1.79875011825147151944e+09);
INSERT INTO "outbox" VALUES(10,'fe99057d31cfb592','local:letters','local:jam',7,'local:cleo','post','{"text":"echo: Where is my quokkaberry jam?"}',NULL,'["fe99057d31cfb592-0"]',NULL,'sent',1.79875011826402354244e+09);
INSERT INTO "outbox" VALUES(11,'9eeb676cfc8b4a12','local:letters','local:jam',8,'local:cleo','post','{"text":"Hand-over: the customer asks for a person\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Not claimed","buttons":[{"label":"Claim","id":"9eeb676cfc8b4a12:claim"},{"label":"Reply to customer","id":"9eeb676cfc8b4a12:reply"},{"label":"Resolve","id":"9eeb676cfc8b4a12:resolve"}]}',NULL,'["9eeb676cfc8b4a12-0"]',NULL,'sent',1.79875011827896952622e+09);
INSERT INTO "outbox" VALUES(12,'fe992ea14295acc1','local:letters','local:jam',8,'local:cleo','post','{"text":"I''ve passed this on to our team. A person will answer you here."}',NULL,'["fe992ea14295acc1-0"]',NULL,'sent',1.79875011828455781941e+09);
INSERT INTO "outbox" VALUES(13,'fe992633a7d5ac43','local:letters','local:jam',NULL,'local:cleo','post','{"text":"From sam on our team:\n\nOn its way."}',NULL,'["fe992633a7d5ac43-0"]',NULL,'sent',1.79875011829669332504e+09);
INSERT INTO "outbox" VALUES(14,'fe993e8736444308','local:letters','local:jam',NULL,'local:cleo','edit','{"text":"Hand-over: the customer asks for a person\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Claimed by sam (local:sam). The bot is silent there","buttons":[{"label":"Reply to customer","id":"9eeb676cfc8b4a12:reply"},{"label":"Save as answer","id":"9eeb676cfc8b4a12:save"},{"label":"Hand back","id":"9eeb676cfc8b4a12:back"},{"label":"Resolve","id":"9eeb676cfc8b4a12:resolve"}]}','"9eeb676cfc8b4a12"','[]',NULL,'sent',1.79875011829786086081e+09);
CREATE TABLE passages (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	source TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	page INTEGER, 
	heading TEXT NOT NULL, 
	text TEXT NOT NULL, 
	embedder TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
CREATE TABLE resets (
	user_id TEXT NOT NULL, 
	message_id INTEGER NOT NULL, 
	PRIMARY KEY (user_id)
);
CREATE TABLE runs (
	id TEXT NOT NULL, 
	turn INTEGER NOT NULL, 
	conversation TEXT NOT NULL, 
	place TEXT NOT NULL, 
	link TEXT NOT NULL, 
	audience TEXT, 
	user_id TEXT NOT NULL, 
	user JSON NOT NULL, 
	state JSON NOT NULL, 
	status TEXT NOT NULL, 
	error TEXT, 
	outcome TEXT, 
	seconds FLOAT, 
	is_helpful BOOLEAN, 
	is_gap BOOLEAN, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (turn)
);
INSERT INTO "runs" VALUES('fe986be3506168bb',1,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"hello"}','done',NULL,'replied',3.81109714508056640625e-02,NULL,0,1.79875011810055637361e+09);
INSERT INTO "runs" VALUES('fe98867568e2a064',2,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"refund 3"}','done',NULL,'replied',2.5475978851318359375e-02,NULL,0,1.79875011813618636128e+09);
INSERT INTO "runs" VALUES('fe98eef6d43b8b3d',5,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana"}','{"input":"refund 40 \u00e9"}','waiting',NULL,'waiting',1.43382549285888671875e-02,NULL,0,1.79875011822421860697e+09);
INSERT INTO "runs" VALUES('fe98fdb361ad4c0e',6,'local:shirts','local:shirts','','local:shirts','local:ben','{"id":"local:ben","name":"ben"}','{"input":"a shirt"}','waiting',NULL,'waiting',1.23729705810546875e-02,NULL,0,1.79875011824415659907e+09);
INSERT INTO "runs" VALUES('fe990999e7f41f3e',7,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo"}','{"input":"Where is my quokkaberry jam?"}','done',NULL,'replied',6.10828399658203125e-03,NULL,0,1.79875011825988292699e+09);
INSERT INTO "runs" VALUES('fe991bb83f7a957c',8,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo"}','{"input":"I want to talk to a person"}','done',NULL,'handed over',NULL,NULL,NULL,1.7987501182693564892e+09);
CREATE TABLE summaries (
	conversation TEXT NOT NULL, 
	through_turn INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	written FLOAT NOT NULL, 
	PRIMARY KEY (conversation)
);
CREATE TABLE switches (
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	text TEXT NOT NULL, 
	expires FLOAT, 
	PRIMARY KEY (kind, subject)
);
CREATE TABLE tallies (
	day INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	amount INTEGER NOT NULL, 
	PRIMARY KEY (day, name)
);
INSERT INTO "tallies" VALUES(20818,'replied',3);
INSERT INTO "tallies" VALUES(20818,'messages',6);
INSERT INTO "tallies" VALUES(20818,'timed',5);
INSERT INTO "tallies" VALUES(20818,'milliseconds',95);
INSERT INTO "tallies" VALUES(20818,'waiting',2);
INSERT INTO "tallies" VALUES(20818,'decisions',1);
INSERT INTO "tallies" VALUES(20818,'decision milliseconds',36);
INSERT INTO "tallies" VALUES(20818,'handed over',1);
INSERT INTO "tallies" VALUES(20818,'escalated',1);
CREATE TABLE usage (
	id INTEGER NOT NULL, 
	turn INTEGER NOT NULL, 
	run_id TEXT NOT NULL, 
	model TEXT NOT NULL, 
	input_tokens INTEGER NOT NULL, 
	output_tokens INTEGER NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE INDEX approvals_asker ON approvals (asker_id, created);
CREATE INDEX approvals_asker_status ON approvals (asker_id, status);
CREATE INDEX approvals_due ON approvals (due);
CREATE INDEX approvals_run ON approvals (run_id);
CREATE INDEX approvals_status ON approvals (status, created);
CREATE INDEX askers_seen ON askers (last_seen);
CREATE INDEX asks_conversation ON asks (conversation, status);
CREATE INDEX asks_due ON asks (status, expires);
CREATE INDEX handovers_conversation ON handovers (conversation, is_open);
CREATE INDEX handovers_due ON handovers (due);
CREATE INDEX handovers_open ON handovers (is_open, created);
CREATE INDEX inbox_held ON inbox (id) WHERE status = 'held';
CREATE INDEX inbox_pending ON inbox (queue, lane, id) WHERE status = 'pending';
CREATE INDEX messages_outside ON messages (external_id) WHERE external_id IS NOT NULL;
CREATE INDEX messages_person ON messages (user_id);
CREATE INDEX messages_turn ON messages (conversation, turn);
CREATE INDEX outbox_failed ON outbox ("key") WHERE status = 'failed';
CREATE INDEX outbox_lane ON outbox (lane, id);
CREATE INDEX outbox_pending ON outbox (queue, lane, id) WHERE status = 'pending';
CREATE INDEX outbox_turn ON outbox (turn);
CREATE INDEX passages_source ON passages (source, position);
CREATE INDEX runs_conversation ON runs (conversation, turn);
CREATE INDEX runs_gaps ON runs (created) WHERE is_gap IS 1;
CREATE INDEX runs_outcome ON runs (outcome, turn);
CREATE INDEX usage_run ON usage (run_id);
CREATE INDEX cached_answers_due ON cached_answers (expires);
CREATE INDEX cached_answers_run ON cached_answers (run_id);
CREATE INDEX checkpoints_run ON checkpoints (run_id);
CREATE TRIGGER audit_not_deleted BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
CREATE TRIGGER audit_not_rewritten BEFORE UPDATE OF id, time, approval_id, event, action ON audit BEGIN SELECT RAISE(ABORT, 'the audit record is append-only'); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',13);
INSERT INTO "sqlite_sequence" VALUES('outbox',14);
COMMIT;
