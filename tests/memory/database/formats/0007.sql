BEGIN TRANSACTION;
CREATE TABLE admissions (
	limit_name TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (limit_name, user_id, run_id)
);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','d19bfe8f1e17ecd5',1.79889469499342012411e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','d19c057a60b353dc',1.79889469501622056967e+09);
INSERT INTO "admissions" VALUES('messages','6c5181be12e23e3984865a8e43f04cb3','d19e7c57c9d25d67',1.79889469562383508684e+09);
INSERT INTO "admissions" VALUES('messages','58fad3e63fca524a95ef412a4290c72e','d19e813266025f87',1.79889469563290095325e+09);
INSERT INTO "admissions" VALUES('messages','a028f1dea0c64cb2c0a71b6fbb3afcce','d19e979d08358da6',1.79889469565312552453e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','d19eab9f5347af26',1.79889469565931344029e+09);
INSERT INTO "admissions" VALUES('messages','b8c9e0716ae8da8fc30ed642b5e2229e','d19ea120024f6627',1.7988946956667053699e+09);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0007');
CREATE TABLE answers (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	question TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	saved FLOAT NOT NULL
, scope TEXT);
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
	due FLOAT, carried_out FLOAT, 
	PRIMARY KEY (id)
);
INSERT INTO "approvals" VALUES('9e814e162b8679fb','d19c057a60b353dc','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}','{"votes":[{"id":"local:lead","name":"lead"}]}','approve','{"id":"local:lead","name":"lead"}',1.79889469502167844774e+09,4.95249469502167892443e+09,NULL,1.79889469504267597195e+09);
INSERT INTO "approvals" VALUES('bcf20654fe8158a5','d19e7c57c9d25d67','/review#1/approval#1','local','local:ana','local:main','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}','{"recent":["2027-01-02 12:58 UTC, approved: Refund 3.0? "]}','pending',NULL,1.79889469562644100189e+09,4.95249469562644100209e+09,4.95249469562644100209e+09,NULL);
CREATE TABLE askers (
	place TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	since FLOAT NOT NULL, 
	last_seen FLOAT NOT NULL, 
	PRIMARY KEY (place, user_id)
);
INSERT INTO "askers" VALUES('local:main','local:ana',1.79889469495424509041e+09,1.79889469504771280284e+09);
INSERT INTO "askers" VALUES('local:more shirts','local:dan',1.79889469563085436813e+09,1.7988946956390023231e+09);
INSERT INTO "askers" VALUES('local:shirts','local:ben',1.79889469565121769907e+09,1.79889469565121769907e+09);
INSERT INTO "askers" VALUES('local:jam','local:cleo',1.79889469565756368639e+09,1.79889469567249488828e+09);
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
INSERT INTO "asks" VALUES('b98faffc4019dc74','d19e813266025f87','/size#1/ask#1','local','local:more shirts','local:dan','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','closed',1.79889469563524770738e+09,4.9524946956358013154e+09);
INSERT INTO "asks" VALUES('d9e88f637c807d23','d19e979d08358da6','/size#1/ask#1','local','local:shirts','local:ben','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}','open',1.7988946956542868614e+09,4952494695.65449);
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
INSERT INTO "audit" VALUES(1,1.79889469502256608016e+09,'9e814e162b8679fb','local:ana','requested','local:ana','ana','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(2,1.79889469503513336175e+09,'9e814e162b8679fb','local:ana','approved','local:lead','lead','node:review','{"amount":3.0,"note":""}','');
INSERT INTO "audit" VALUES(3,1798894695.04255,'9e814e162b8679fb','local:ana','result','','','node:review','{"amount":3.0,"note":""}','done');
INSERT INTO "audit" VALUES(4,1798894695.62671,'bcf20654fe8158a5','local:ana','requested','local:ana','ana','node:review','{"amount":40.0,"note":"\u00e9"}','');
INSERT INTO "audit" VALUES(5,1.79889469567918825147e+09,'','local:cleo','pressed','local:sam','sam','hand-over:reply','{}','79cb8a0233fdee19');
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
INSERT INTO "checkpoints" VALUES(1,'d19bfe8f1e17ecd5','1!sorted','attempt','{"is_smalltalk":true}');
INSERT INTO "checkpoints" VALUES(2,'d19bfe8f1e17ecd5','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(3,'d19bfe8f1e17ecd5','/triage#1','node','{"changed":{"response":"echo: hello"},"to":["END"],"ms":0}');
INSERT INTO "checkpoints" VALUES(4,'d19c057a60b353dc','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(5,'d19c057a60b353dc','/triage#1','node','{"action":"refund","changed":{"amount":3.0,"note":""},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(6,'d19c057a60b353dc','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""}}');
INSERT INTO "checkpoints" VALUES(7,'d19c057a60b353dc','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(8,'d19c057a60b353dc','/review#1/approval#1!decision','decision','{"action":"approve"}');
INSERT INTO "checkpoints" VALUES(9,'d19c057a60b353dc','/review#1/approval#1!taken','attempt',NULL);
INSERT INTO "checkpoints" VALUES(10,'d19c057a60b353dc','/review#1!opened!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(11,'d19c057a60b353dc','/review#1/approval#1!resumed!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(12,'d19c057a60b353dc','/review#1!closed!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(13,'d19c057a60b353dc','/review#1','node','{"action":"approve","grant":{"action":"node:review","title":"Refund 3.0? ","template":"Refund {amount}? {note}","arguments":{"amount":3.0,"note":""},"step":"/review#1/approval#1"},"to":["pay"],"ms":0}');
INSERT INTO "checkpoints" VALUES(14,'d19c057a60b353dc','/pay#1!attempt1','attempt','{"name":"pay","arguments":{"amount":3.0,"note":""},"is_gated":true}');
INSERT INTO "checkpoints" VALUES(15,'d19c057a60b353dc','/pay#1!attempt1!result','result','{"approval":"/review#1/approval#1","result":"done"}');
INSERT INTO "checkpoints" VALUES(16,'d19c057a60b353dc','/pay#1!attempt1!end','attempt','{"result":{"changed":{"response":"Paid 3"}}}');
INSERT INTO "checkpoints" VALUES(17,'d19c057a60b353dc','/pay#1','node','{"changed":{"response":"Paid 3"},"ms":2,"to":[]}');
INSERT INTO "checkpoints" VALUES(18,'d19e7c57c9d25d67','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(19,'d19e7c57c9d25d67','/triage#1','node','{"action":"refund","changed":{"amount":40.0,"note":"\u00e9"},"to":["review"],"ms":0}');
INSERT INTO "checkpoints" VALUES(20,'d19e7c57c9d25d67','/review#1/approval#1','approval','{"action":"node:review","title":"Refund 40.0? \u00e9","template":"Refund {amount}? {note}","arguments":{"amount":40.0,"note":"\u00e9"}}');
INSERT INTO "checkpoints" VALUES(21,'d19e7c57c9d25d67','/review#1!kind','attempt','"approval"');
INSERT INTO "checkpoints" VALUES(22,'d19e813266025f87','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(23,'d19e813266025f87','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(24,'d19e813266025f87','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(25,'d19e813266025f87','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(26,'d19e813266025f87','/size#1/ask#1!decision','decision','{"answer":"XL"}');
INSERT INTO "checkpoints" VALUES(27,'d19e813266025f87','7!sorted','attempt','{}');
INSERT INTO "checkpoints" VALUES(28,'d19e813266025f87','/size#1!opened!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(29,'d19e813266025f87','/size#1/ask#1!resumed!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(30,'d19e813266025f87','/size#1!closed!session','session','{"values":{},"written":[]}');
INSERT INTO "checkpoints" VALUES(31,'d19e813266025f87','/size#1','node','{"changed":{"size":"XL"},"to":["keep"],"ms":0}');
INSERT INTO "checkpoints" VALUES(32,'d19e813266025f87','/keep#1/fact#1','fact','{"topic":"size","text":"XL"}');
INSERT INTO "checkpoints" VALUES(33,'d19e813266025f87','/keep#1','node','{"to":["noted"],"ms":1}');
INSERT INTO "checkpoints" VALUES(34,'d19e813266025f87','/noted#1/say#1','say','{"text":"Size XL it is.","sources":[]}');
INSERT INTO "checkpoints" VALUES(35,'d19e813266025f87','/noted#1','node','{"ms":1,"to":[]}');
INSERT INTO "checkpoints" VALUES(36,'d19e979d08358da6','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(37,'d19e979d08358da6','/triage#1','node','{"changed":{"response":"echo: a shirt"},"to":["END","size"],"ms":0}');
INSERT INTO "checkpoints" VALUES(38,'d19e979d08358da6','/size#1/ask#1','ask','{"text":"Which size?","about":"97945a567fdac69a","timeout":3153600000.0}');
INSERT INTO "checkpoints" VALUES(39,'d19e979d08358da6','/size#1!kind','attempt','"ask"');
INSERT INTO "checkpoints" VALUES(40,'d19eab9f5347af26','/START','node','{"to":["triage"],"ms":0}');
INSERT INTO "checkpoints" VALUES(41,'d19eab9f5347af26','/triage#1','node','{"changed":{"response":"echo: Where is my quokkaberry jam?"},"to":["END"],"ms":3}');
CREATE TABLE document_sets (
	location TEXT NOT NULL, 
	time FLOAT NOT NULL, 
	problems JSON NOT NULL, 
	skipped JSON NOT NULL, 
	PRIMARY KEY (location)
);
CREATE TABLE documents (
	source TEXT NOT NULL, 
	collection TEXT NOT NULL, 
	title TEXT NOT NULL, 
	link TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	"indexed" FLOAT NOT NULL, notes JSON, memo JSON, 
	PRIMARY KEY (source)
);
CREATE TABLE facts (
	id TEXT NOT NULL, 
	user_id TEXT NOT NULL, 
	author TEXT NOT NULL, 
	topic TEXT NOT NULL, 
	text TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	is_shared BOOLEAN NOT NULL, 
	is_by_staff BOOLEAN NOT NULL, 
	run_id TEXT NOT NULL, 
	message_id INTEGER, 
	written FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "facts" VALUES('b88bcaccd6ad022f','local:dan','dan','size','XL','local:more shirts',0,0,'d19e813266025f87',10,1.79889469564621925353e+09);
CREATE TABLE failures (
	part TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	is_outage BOOLEAN NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (part, subject)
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
INSERT INTO "handovers" VALUES('79cb8a0233fdee19','local:jam','local:cleo','local',1,'{"id":"79cb8a0233fdee19","conversation":"local:jam","place":"local:jam","audience":"local:jam","link":"","customer":{"id":"local:cleo","name":"cleo","language":"en"},"card_place":"local:jam","created":1798894695.668082,"status":"taken","owner":{"id":"local:sam","name":"sam"},"reason":"the customer asks for a person","summary":[{"text":"  Customer: Where is my quokkaberry jam?","message_id":15},{"text":"  Bot: echo: Where is my quokkaberry jam?","message_id":16},{"text":"  Customer: I want to talk to a person","message_id":17}],"mentioned":["local:sam"],"thread":"local:jam","questions":[{"text":"Where is my quokkaberry jam?","message_id":15}],"answers":[{"text":"On its way.","message_id":18}],"forwarded":17,"asked":0.0,"silent_until":4952494695.67828,"quiet_at":4952494695.67828,"due":4952494695.67828,"responded":1798894695.6788003}',1.79889469566808199883e+09,4952494695.67828);
CREATE TABLE hash_keys (
	"key" TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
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
INSERT INTO "inbox" VALUES(1,'local:d19bcdc22e1ceff3','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.7988946949542779923e+09);
INSERT INTO "inbox" VALUES(2,'local:d19c0f895f67e43d','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79889469500123333933e+09);
INSERT INTO "inbox" VALUES(3,'c36d4cdb497066ac390d9384a886673e','local:presses','local:9e814e162b8679fb','press','{}','done','local:lead',0,NULL,1.79889469503118610378e+09);
INSERT INTO "inbox" VALUES(4,'resume:92aa8658ce930f22','local:turns','local:main','resume','{}','done',NULL,0,NULL,1.79889469503718256947e+09);
INSERT INTO "inbox" VALUES(5,'local:d19c3217f0aa9129','local:turns','local:main','resume','{}','done','local:ana',0,NULL,1.79889469504772877691e+09);
INSERT INTO "inbox" VALUES(6,'local:d19e8f97e0f5d29c','local:turns','local:more shirts','resume','{}','done','local:dan',0,NULL,1.79889469563087058068e+09);
INSERT INTO "inbox" VALUES(7,'local:d19e8f9b82cda181','local:turns','local:more shirts','resume','{}','done','local:dan',0,NULL,1.79889469563901948931e+09);
INSERT INTO "inbox" VALUES(8,'local:d19e95187b22b313','local:turns','local:shirts','resume','{}','done','local:ben',0,NULL,1.79889469565123820307e+09);
INSERT INTO "inbox" VALUES(9,'local:d19ea7c72827b8a9','local:turns','local:jam','resume','{}','done','local:cleo',0,NULL,1.79889469565758013721e+09);
INSERT INTO "inbox" VALUES(10,'local:d19ea47003194062','local:turns','local:jam','message','{}','done','local:cleo',0,NULL,1.79889469566520929341e+09);
INSERT INTO "inbox" VALUES(11,'e00f09c8662554a3871a3879acc2e99e','local:presses','local:79cb8a0233fdee19','press','{}','done','local:sam',0,NULL,1.79889469567682981493e+09);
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
INSERT INTO "marks" VALUES('first_start:local',1.79889469494860720641e+09);
CREATE TABLE memories (
	message_id INTEGER NOT NULL, 
	embedder TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (message_id)
);
CREATE TABLE message_words (
	word INTEGER NOT NULL, 
	message_id INTEGER NOT NULL, 
	PRIMARY KEY (word, message_id)
)
 WITHOUT ROWID

;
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
, author_id TEXT, files JSON, staff_name TEXT, is_indexed BOOLEAN);
INSERT INTO "messages" VALUES(1,'local:main',1,'d19bfe8f1e17ecd5','local:ana','user','hello',NULL,NULL,'ana','local:main',NULL,1.79889469498785424233e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(2,'local:main',1,'d19bfe8f1e17ecd5','local:ana','assistant','echo: hello',NULL,NULL,'','local:main',NULL,1.79889469499669075016e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(3,'local:main',2,'d19c057a60b353dc','local:ana','user','refund 3',NULL,NULL,'ana','local:main',NULL,1.79889469501492619508e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(4,'local:main',2,'d19c057a60b353dc','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.79889469502318072313e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(5,'local:main',4,'d19c057a60b353dc','local:ana','assistant','Paid 3',NULL,NULL,'','local:main',NULL,1.79889469504452013969e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(6,'local:main',5,'d19e7c57c9d25d67','local:ana','user','refund 40 é',NULL,NULL,'ana','local:main',NULL,1.79889469562235522264e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(7,'local:main',5,'d19e7c57c9d25d67','local:ana','assistant','I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.',NULL,NULL,'','local:main',NULL,1.7988946956269490719e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(8,'local:more shirts',6,'d19e813266025f87','local:dan','user','a shirt',NULL,NULL,'dan','local:more shirts',NULL,1.79889469563218045234e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(9,'local:more shirts',6,'d19e813266025f87','local:dan','assistant','Which size?',NULL,NULL,'','local:more shirts',NULL,1.79889469563628196717e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(10,'local:more shirts',7,'d19e813266025f87','local:dan','user','XL',NULL,NULL,'dan','local:more shirts',NULL,1.79889469564030504223e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(11,'local:more shirts',7,'d19e813266025f87','local:dan','assistant','Size XL it is.',NULL,NULL,'','local:more shirts',NULL,1.79889469564776301388e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(12,'local:more shirts',7,'d19e813266025f87','local:dan','assistant','echo: a shirt',NULL,NULL,'','local:more shirts',NULL,1.79889469564955568319e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(13,'local:shirts',8,'d19e979d08358da6','local:ben','user','a shirt',NULL,NULL,'ben','local:shirts',NULL,1.79889469565235877038e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(14,'local:shirts',8,'d19e979d08358da6','local:ben','assistant','Which size?',NULL,NULL,'','local:shirts',NULL,1.79889469565480899808e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(15,'local:jam',9,'d19eab9f5347af26','local:cleo','user','Where is my quokkaberry jam?',NULL,NULL,'cleo','local:jam',NULL,1.79889469565864968305e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(16,'local:jam',9,'d19eab9f5347af26','local:cleo','assistant','echo: Where is my quokkaberry jam?',NULL,NULL,'','local:jam',NULL,1.79889469566283726692e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(17,'local:jam',10,'d19ea120024f6627','local:cleo','user','I want to talk to a person',NULL,NULL,'cleo','local:jam',NULL,1.79889469566767239575e+09,NULL,NULL,NULL,NULL);
INSERT INTO "messages" VALUES(18,'local:jam',11,'','local:cleo','assistant','On its way.',NULL,NULL,'staff','local:jam',NULL,1.79889469567831039422e+09,'local:sam',NULL,'sam',NULL);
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
	created FLOAT NOT NULL, run_id TEXT, 
	UNIQUE ("key")
);
INSERT INTO "outbox" VALUES(1,'d19bf01aa9e11cc3','local:letters','local:main',1,'local:ana','post','{"text":"echo: hello"}',NULL,'["d19bf01aa9e11cc3-0"]',NULL,'sent',1.79889469499629330636e+09,'d19bfe8f1e17ecd5');
INSERT INTO "outbox" VALUES(2,'9e814e162b8679fbs','local:letters','local:main',2,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"9e814e162b8679fb:withdraw"}]}',NULL,'["9e814e162b8679fbs-0"]',NULL,'sent',1.79889469502314424515e+09,'d19c057a60b353dc');
INSERT INTO "outbox" VALUES(3,'9e814e162b8679fb','local:letters','local:main',2,'local:ana','post','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Expires 2126-12-09 12:58 UTC","buttons":[{"label":"Approve","id":"9e814e162b8679fb:approve:0","style":"primary"},{"label":"Reject","id":"9e814e162b8679fb:reject:0","style":"danger"},{"label":"Edit","id":"9e814e162b8679fb:edit:0"}],"mentions":["local:lead"]}',NULL,'["9e814e162b8679fb-0"]',NULL,'sent',1.79889469502481055256e+09,'d19c057a60b353dc');
INSERT INTO "outbox" VALUES(4,'d19c2a68a920240a','local:letters','local:main',NULL,'local:ana','edit','{"text":"Approval needed: Refund 3.0? \nAsked by: ana (local:ana)\n  amount = 3.0\n  note = \"\"","verbatim":true,"status":"Approved by lead (local:lead)"}','"9e814e162b8679fb"','[]',NULL,'sent',1.79889469503583121295e+09,'d19c057a60b353dc');
INSERT INTO "outbox" VALUES(5,'d19c226ea85b3c85','local:letters','local:main',NULL,'local:ana','edit','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided."}','"9e814e162b8679fbs"','[]',NULL,'sent',1.79889469503710556033e+09,'d19c057a60b353dc');
INSERT INTO "outbox" VALUES(6,'d19c2e37356406b5','local:letters','local:main',4,'local:ana','post','{"text":"Paid 3"}',NULL,'["d19c2e37356406b5-0"]',NULL,'sent',1.79889469504447865487e+09,'d19c057a60b353dc');
INSERT INTO "outbox" VALUES(7,'bcf20654fe8158a5s','local:letters','local:main',5,'local:ana','post','{"text":"I''ve sent your request to our team for approval, and will tell you here as soon as it is decided.","buttons":[{"label":"Withdraw","id":"bcf20654fe8158a5:withdraw"}]}',NULL,'["bcf20654fe8158a5s-0"]',NULL,'sent',1.7988946956269161701e+09,'d19e7c57c9d25d67');
INSERT INTO "outbox" VALUES(8,'bcf20654fe8158a5','local:letters','local:main',5,'local:ana','post','{"text":"Approval needed: Refund 40.0? \u00e9\nAsked by: ana (local:ana)\n  amount = 40.0\n  note = \"\u00e9\"\nTheir recent requests:\n  2027-01-02 12:58 UTC, approved: Refund 3.0? ","verbatim":true,"status":"Expires 2126-12-09 12:58 UTC","buttons":[{"label":"Approve","id":"bcf20654fe8158a5:approve:0","style":"primary"},{"label":"Reject","id":"bcf20654fe8158a5:reject:0","style":"danger"},{"label":"Edit","id":"bcf20654fe8158a5:edit:0"}],"mentions":["local:lead"]}',NULL,'["bcf20654fe8158a5-0"]',NULL,'sent',1.79889469562759351725e+09,'d19e7c57c9d25d67');
INSERT INTO "outbox" VALUES(9,'b98faffc4019dc74','local:letters','local:more shirts',6,'local:dan','post','{"text":"Which size?"}',NULL,'["b98faffc4019dc74-0"]',NULL,'sent',1.79889469563625574105e+09,'d19e813266025f87');
INSERT INTO "outbox" VALUES(10,'d19e910c5fde146d','local:letters','local:more shirts',7,'local:dan','post','{"text":"Size XL it is."}',NULL,'["d19e910c5fde146d-0"]',NULL,'sent',1.79889469564773035051e+09,'d19e813266025f87');
INSERT INTO "outbox" VALUES(11,'d19e94c321bf60b8','local:letters','local:more shirts',7,'local:dan','post','{"text":"echo: a shirt"}',NULL,'["d19e94c321bf60b8-0"]',NULL,'sent',1.79889469564946389203e+09,'d19e813266025f87');
INSERT INTO "outbox" VALUES(12,'d9e88f637c807d23','local:letters','local:shirts',8,'local:ben','post','{"text":"Which size?"}',NULL,'["d9e88f637c807d23-0"]',NULL,'sent',1.79889469565478348736e+09,'d19e979d08358da6');
INSERT INTO "outbox" VALUES(13,'d19ea77fd662bf72','local:letters','local:jam',9,'local:cleo','post','{"text":"echo: Where is my quokkaberry jam?"}',NULL,'["d19ea77fd662bf72-0"]',NULL,'sent',1798894695.66281,'d19eab9f5347af26');
INSERT INTO "outbox" VALUES(14,'79cb8a0233fdee19','local:letters','local:jam',10,'local:cleo','post','{"text":"Hand-over: the customer asks for a person\nSummary: Where is my quokkaberry jam?\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Not claimed. Waiting on us","buttons":[{"label":"Claim","id":"79cb8a0233fdee19:claim"},{"label":"Reply to customer","id":"79cb8a0233fdee19:reply"},{"label":"Suggest a reply","id":"79cb8a0233fdee19:suggest"},{"label":"Resolve","id":"79cb8a0233fdee19:resolve"},{"label":"Assign","id":"79cb8a0233fdee19:assign"},{"label":"Wait on customer","id":"79cb8a0233fdee19:theirs"},{"label":"Snooze","id":"79cb8a0233fdee19:snooze"},{"label":"Make urgent","id":"79cb8a0233fdee19:urgent"}],"mentions":["local:sam"]}',NULL,'["79cb8a0233fdee19-0"]',NULL,'sent',1.79889469567210578916e+09,NULL);
INSERT INTO "outbox" VALUES(15,'79cb8a02t10','local:letters','local:jam',10,'local:cleo','post','{"text":"I''ve passed this on to our team. A person will answer you here."}',NULL,'["79cb8a02t10-0"]',NULL,'sent',1.79889469567454481123e+09,NULL);
INSERT INTO "outbox" VALUES(16,'d19ebd7dd13b8c8b','local:letters','local:jam',11,'local:cleo','post','{"text":"From sam on our team:\n\nOn its way."}',NULL,'["d19ebd7dd13b8c8b-0"]',NULL,'sent',1.79889469567819786067e+09,NULL);
INSERT INTO "outbox" VALUES(17,'d19eb980a17ec7f7','local:letters','local:jam',NULL,'local:cleo','edit','{"text":"Hand-over: the customer asks for a person\nSummary: Where is my quokkaberry jam?\nCustomer: cleo (local:cleo)\n  Customer: Where is my quokkaberry jam?\n  Bot: echo: Where is my quokkaberry jam?\n  Customer: I want to talk to a person","verbatim":true,"status":"Claimed by sam (local:sam). The bot is silent there. Waiting on us","buttons":[{"label":"Reply to customer","id":"79cb8a0233fdee19:reply"},{"label":"Suggest a reply","id":"79cb8a0233fdee19:suggest"},{"label":"Resolve","id":"79cb8a0233fdee19:resolve"},{"label":"Save as answer","id":"79cb8a0233fdee19:save"},{"label":"Assign","id":"79cb8a0233fdee19:assign"},{"label":"Wait on customer","id":"79cb8a0233fdee19:theirs"},{"label":"Wait on us","id":"79cb8a0233fdee19:ours"},{"label":"Snooze","id":"79cb8a0233fdee19:snooze"},{"label":"Make urgent","id":"79cb8a0233fdee19:urgent"},{"label":"Hand back","id":"79cb8a0233fdee19:back"}]}','"79cb8a0233fdee19"','[]',NULL,'sent',1.79889469567911148076e+09,NULL);
CREATE TABLE passages (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	source TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	page INTEGER, 
	heading TEXT NOT NULL, 
	text TEXT NOT NULL, 
	embedder TEXT NOT NULL, 
	vector BLOB NOT NULL, link TEXT, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
CREATE TABLE proposals (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation TEXT NOT NULL, 
	link TEXT NOT NULL, 
	question TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	is_impersonal BOOLEAN NOT NULL, 
	made_from JSON NOT NULL, 
	is_open BOOLEAN NOT NULL, 
	created FLOAT NOT NULL
);
CREATE TABLE recall_blocks (
	user_id TEXT NOT NULL, 
	after_id INTEGER NOT NULL, 
	last_id INTEGER NOT NULL, 
	made_with TEXT NOT NULL, 
	lines BLOB NOT NULL, 
	terms BLOB NOT NULL, 
	signs BLOB NOT NULL, 
	PRIMARY KEY (user_id, after_id)
);
CREATE TABLE removed_answers (
	id TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	question TEXT NOT NULL, 
	answer TEXT NOT NULL, 
	scope TEXT, 
	removed FLOAT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE report_facts (
	id INTEGER NOT NULL, 
	conversation TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	outcome TEXT NOT NULL, 
	is_helpful BOOLEAN, 
	member JSON, 
	responded FLOAT, 
	closed FLOAT, 
	PRIMARY KEY (id)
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
	created FLOAT NOT NULL, to_erase TEXT, is_cancelled BOOLEAN, quoted_message INTEGER, is_muted BOOLEAN, staff_due FLOAT, wake_at FLOAT, is_from_outside BOOLEAN, 
	PRIMARY KEY (id), 
	UNIQUE (turn)
);
INSERT INTO "runs" VALUES('d19bfe8f1e17ecd5',1,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"hello"}','done',NULL,'smalltalk',4.2430877685546875e-02,NULL,0,1.79889469498624706266e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('d19c057a60b353dc',2,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"refund 3"}','done',NULL,'replied',2.53498554229736328125e-02,NULL,0,1.79889469501483798032e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('d19e7c57c9d25d67',5,'local:main','local:main','','local:main','local:ana','{"id":"local:ana","name":"ana","language":"en"}','{"input":"refund 40 \u00e9"}','waiting',NULL,'waiting',5.8104705810546875e-01,NULL,0,1.79889469562216544151e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('d19e813266025f87',6,'local:more shirts','local:more shirts','','local:more shirts','local:dan','{"id":"local:dan","name":"dan"}','{"input":"a shirt"}','done',NULL,'replied',0.00684666633605957,NULL,0,1.79889469563213181494e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('d19e979d08358da6',8,'local:shirts','local:shirts','','local:shirts','local:ben','{"id":"local:ben","name":"ben"}','{"input":"a shirt"}','waiting',NULL,'waiting',4.92572784423828125e-03,NULL,0,1.79889469565230536462e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('d19eab9f5347af26',9,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo","language":"en"}','{"input":"Where is my quokkaberry jam?"}','done',NULL,'replied',5.2707195281982421875e-03,NULL,0,1.79889469565859985355e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "runs" VALUES('d19ea120024f6627',10,'local:jam','local:jam','','local:jam','local:cleo','{"id":"local:cleo","name":"cleo","language":"en"}','{"input":"I want to talk to a person"}','done',NULL,'handed over',NULL,NULL,NULL,1.79889469566662812231e+09,NULL,NULL,NULL,NULL,NULL,NULL,NULL);
CREATE TABLE sessions (
	user_id TEXT NOT NULL, 
	conversation TEXT NOT NULL, 
	name TEXT NOT NULL, 
	value TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	written FLOAT NOT NULL, 
	PRIMARY KEY (user_id, conversation, name)
);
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
INSERT INTO "tallies" VALUES(20820,'smalltalk',1);
INSERT INTO "tallies" VALUES(20820,'messages',7);
INSERT INTO "tallies" VALUES(20820,'timed',6);
INSERT INTO "tallies" VALUES(20820,'milliseconds',665);
INSERT INTO "tallies" VALUES(20820,'waiting',2);
INSERT INTO "tallies" VALUES(20820,'decisions',1);
INSERT INTO "tallies" VALUES(20820,'decision milliseconds',14);
INSERT INTO "tallies" VALUES(20820,'replied',3);
INSERT INTO "tallies" VALUES(20820,'handed over',1);
INSERT INTO "tallies" VALUES(20820,'escalated',1);
CREATE TABLE tombstones (
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	created FLOAT NOT NULL, 
	PRIMARY KEY (kind, "key")
);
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
CREATE INDEX runs_to_erase ON runs (to_erase) WHERE to_erase IS NOT NULL;
CREATE INDEX runs_quoting ON runs (quoted_message) WHERE quoted_message IS NOT NULL;
CREATE INDEX runs_staff_due ON runs (staff_due) WHERE staff_due IS NOT NULL;
CREATE INDEX runs_created ON runs (created);
CREATE INDEX report_facts_created ON report_facts (created);
CREATE INDEX proposals_conversation ON proposals (conversation);
CREATE INDEX runs_wake_at ON runs (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX messages_person ON messages (user_id, id);
CREATE INDEX runs_person ON runs (user_id, turn);
CREATE INDEX handovers_person ON handovers (user_id, created);
CREATE INDEX facts_person ON facts (user_id);
CREATE INDEX facts_audience ON facts (audience);
CREATE INDEX messages_unindexed ON messages (id) WHERE is_indexed IS NULL;
CREATE INDEX message_words_message ON message_words (message_id);
CREATE INDEX approvals_created ON approvals (created);
CREATE INDEX audit_approval ON audit (approval_id, asker_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('messages',18);
INSERT INTO "sqlite_sequence" VALUES('outbox',17);
COMMIT;
